package cli_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestReportRefusesToStart(t *testing.T) {
	for _, c := range []struct {
		name, variable, value, flag, message string
		code                                 int
	}{
		{name: "no Node", variable: "NODE_NAME", code: 1, message: "NODE_NAME or --node-name is required"},
		{name: "no condition", variable: "CONDITION_TYPE", code: 1,
			message: "CONDITION_TYPE or --condition-type is required"},
		{name: "no endpoint", variable: "CHECK_ENDPOINT", code: 1,
			message: "CHECK_ENDPOINT or --check-endpoint is required"},
		{name: "no scheme", variable: "CHECK_ENDPOINT", value: "localhost:9099", code: 1,
			message: "want an http or https URL"},
		{name: "a flag beats the environment", flag: "--check-endpoint=ftp://localhost", code: 1,
			message: "want an http or https URL"},
		{name: "a flag stands in for the environment", variable: "NODE_NAME", flag: "--node-name=n", code: 1,
			message: "finding the cluster"},
		{name: "a malformed flag", flag: "--check-interval=0s", code: 2, message: "must be more than zero"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv("NODE_NAME", "n")
			t.Setenv("CONDITION_TYPE", "net")
			t.Setenv("CHECK_ENDPOINT", "http://localhost")
			if c.variable != "" {
				t.Setenv(c.variable, c.value)
			}
			code, _, stderr := invoke(t, "", append([]string{"poolkeeper", "report"}, strings.Fields(c.flag)...)...)

			assert.Equal(t, c.code, code)
			assert.Contains(t, stderr, c.message)
		})
	}
}
