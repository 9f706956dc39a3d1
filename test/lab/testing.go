package lab

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// RunTests is the body of a TestMain whose tests share one lab, one after another. It returns the exit code.
//
//	var shared *lab.Lab
//
//	func TestMain(m *testing.M) { os.Exit(lab.RunTests(m, lab.Options{}, &shared)) }
func RunTests(m *testing.M, options Options, shared **Lab) int {
	l, err := Start(context.Background(), options)
	code := 0
	if err == nil {
		*shared = l
		code = m.Run()
		err = l.Close()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		return 1
	}
	return code
}

// Use lends the lab to a test. At its end the lab is Reset, and if it failed poolkeeper's logs are shown.
func (l *Lab) Use(t testing.TB) *Lab {
	t.Cleanup(func() {
		if t.Failed() {
			l.showLogs(t)
		}
		if err := l.Reset(context.WithoutCancel(t.Context())); err != nil {
			t.Errorf("resetting the lab: %v", err)
		}
	})
	return l
}

func (l *Lab) showLogs(t testing.TB) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range l.processes {
		t.Logf("poolkeeper %v:\n%s", p.cmd.Args[1:], p.Log())
	}
}

// Eventually repeats check until its assertions hold, and ends the test if the lab's patience runs out first.
func Eventually(t testing.TB, check func(*assert.CollectT)) {
	t.Helper()
	began := time.Now()
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		slowDown(began)
		check(c)
	}, patience, pollInterval)
}
