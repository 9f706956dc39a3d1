package terminal_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
)

func TestNoCellStartsAFormulaOrARow(t *testing.T) {
	assert.Equal(t, "'=1+1,'+1,'-1,'@a,' =1,a=b,\n\"a,b\",a =1\n",
		terminal.CSV([][]string{{"=1+1", "+1", "-1", "@a", "\t=1", "a=b", ""}, {"a,b", "a\n=1"}}))
}

func TestJoinersSurviveYAML(t *testing.T) {
	want := []string{"a\u200db"}
	text, err := terminal.YAML(want)
	require.NoError(t, err)
	var got []string
	require.NoError(t, yaml.Unmarshal([]byte(text), &got))
	assert.Equal(t, want, got)
}
