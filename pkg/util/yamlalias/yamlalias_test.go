package yamlalias_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/util/yamlalias"
)

func TestOnlyWhatAliasesAddCounts(t *testing.T) {
	copies := func(n int) string {
		return "a: &a " + strings.Repeat("x", 100<<10) + "\nb: [" + strings.Repeat("*a,", n) + "]\n"
	}
	var nested strings.Builder
	nested.WriteString("a0: &a0 []\n")
	for i := range 70 {
		fmt.Fprintf(&nested, "a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for name, c := range map[string]struct {
		text string
		want error
	}{
		"a large text with a small alias": {"a: &a x\nb: *a\nc: " + strings.Repeat("x", 2<<20), nil},
		"just under":                      {copies(10), nil},
		"just over":                       {copies(11), yamlalias.ErrTooLarge},
		"over in two documents":           {copies(6) + "---\n" + copies(6), yamlalias.ErrTooLarge},
		"empty lists that double":         {nested.String(), yamlalias.ErrTooLarge},
		"an anchor that holds itself":     {"a: &a [*a]", yamlalias.ErrTooLarge},
	} {
		assert.Equal(t, c.want, yamlalias.Check([]byte(c.text)), name)
	}
	assert.ErrorContains(t, yamlalias.Check([]byte("a: &a x\nb: *c")), "unknown anchor")
}
