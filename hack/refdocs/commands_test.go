package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheReferenceHoldsCommandsFlagsDefaultsAndExamples(t *testing.T) {
	page := commandsPage()
	for _, want := range []string{
		"\n## poolkeeper gate\n", "\n### poolkeeper completion zsh\n", "| `-o, --output format` | `text` |",
		"| `--registration-grace duration` | `25m0s` |", "\npoolkeeper plan -f pool.yaml\n",
	} {
		assert.Contains(t, page, want)
	}
}

func TestTheReferenceOwesNothingToTheEnvironment(t *testing.T) {
	page := commandsPage()
	for _, name := range []string{"HOME", "KUBECONFIG", "HIVE_NS", "NODE_NAME", "POD_NAMESPACE", "AWS_REGION"} {
		t.Setenv(name, "from-the-environment")
	}
	assert.Equal(t, page, commandsPage())
}
