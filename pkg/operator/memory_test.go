package operator_test

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/operator"
)

func TestTheUsersGOGCOutranksTheOperators(t *testing.T) {
	const atStart, operators = 300, 250
	for variable, want := range map[string]int{"": operators, "300": atStart} {
		t.Run("GOGC="+variable, func(t *testing.T) {
			shared.Use(t)
			t.Setenv("GOGC", variable)
			defer debug.SetGCPercent(debug.SetGCPercent(atStart))
			r := start(t, operator.Operator{GCPercent: operators})
			r.answers("health-probe", "/readyz", 200, "ok")
			r.stopsCleanly()
			assert.Equal(t, want, debug.SetGCPercent(atStart))
		})
	}
}
