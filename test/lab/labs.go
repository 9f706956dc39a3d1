package lab

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// Labs lets a package's tests run side by side, each with a lab to itself. A lab is started when none is idle,
// and goes from test to test.
//
//	var labs = lab.Labs{AtOnce: 3}
//
//	func TestMain(m *testing.M) { os.Exit(labs.RunTests(m)) }
type Labs struct {
	Options Options
	// AtOnce is the default of -parallel, and so the most labs there will be.
	AtOnce int
	// Prepare, if set, is called once for each lab, before its first test.
	Prepare func(context.Context, *Lab) error

	mu   sync.Mutex
	idle []*Lab
}

// RunTests is the body of TestMain. It returns the exit code.
func (s *Labs) RunTests(m *testing.M) int {
	// The usual default is the number of cores: too few where tests wait, and on a large machine too many servers.
	err := flag.Set("test.parallel", strconv.Itoa(s.AtOnce))
	code := m.Run()
	for _, l := range s.idle {
		err = errors.Join(err, l.Close())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		return 1
	}
	return code
}

// Use makes the test parallel, and lends it a lab as Lab.Use does.
func (s *Labs) Use(t *testing.T) *Lab {
	t.Helper()
	t.Parallel()
	l := s.takeIdle()
	if l == nil {
		l = s.start(t)
	}
	t.Cleanup(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.idle = append(s.idle, l)
	})
	return l.Use(t)
}

func (s *Labs) takeIdle() *Lab {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.idle) == 0 {
		return nil
	}
	l := s.idle[0]
	s.idle = s.idle[1:]
	return l
}

func (s *Labs) start(t *testing.T) *Lab {
	t.Helper()
	l, err := Start(t.Context(), s.Options)
	require.NoError(t, err)
	if s.Prepare != nil {
		if err := s.Prepare(t.Context(), l); err != nil {
			t.Fatalf("preparing a lab: %v", errors.Join(err, l.Close()))
		}
	}
	return l
}
