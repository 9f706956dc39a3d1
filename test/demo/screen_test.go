package main

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func progressOf(t *testing.T, animated bool, wait time.Duration) string {
	var progress strings.Builder
	synctest.Test(t, func(t *testing.T) {
		err := screen{progress: &progress, animated: animated}.during("booting", func() error {
			time.Sleep(wait)
			return io.EOF
		})
		assert.EqualError(t, err, "booting: EOF")
	})
	return progress.String()
}

func TestALogGetsOnePlainLineForALongWait(t *testing.T) {
	assert.Equal(t, "   (booting)\n", progressOf(t, false, time.Minute))
	assert.Empty(t, progressOf(t, false, time.Millisecond))
}

func TestATerminalGetsAClockThatIsErased(t *testing.T) {
	progress := progressOf(t, true, 2500*time.Millisecond)
	assert.Contains(t, progress, "booting, 1s")
	assert.True(t, strings.HasSuffix(progress, "booting, 2s"+eraseLine), "%q", progress)
	assert.NotContains(t, progress, "\n")
}
