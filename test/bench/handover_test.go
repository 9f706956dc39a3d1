package main

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/util/backoff"
	"poolkeeper.io/poolkeeper/test/lab"
)

// BenchmarkHandover runs `poolkeeper handover` on 1,000 clusters, of which three have drifted.
func BenchmarkHandover(b *testing.B) {
	const clusters, drifted, screen, memoryLimit = 1000, 3, 24, 512 * mebibyte
	ctx := b.Context()
	l, err := lab.Start(ctx, lab.Options{NoSpoke: true, AllCores: true})
	require.NoError(b, err)
	f := &fleet{lab: l}
	defer func() { assert.NoError(b, errors.Join(l.Close(), f.close())) }()
	_, err = l.Binary(ctx)
	require.NoError(b, errors.Join(err, f.populate(ctx, clusters, 0)))
	for _, c := range f.clusters[:drifted] {
		_, err := c.drift(0)
		require.NoError(b, err)
	}

	for b.Loop() {
		process, err := l.Launch(ctx, lab.Command{Args: []string{"handover"}})
		require.NoError(b, err)
		peak := peakMemoryOf(ctx, &controller{Process: process})
		code, err := process.Wait(ctx)
		require.NoError(b, err)
		b.Log("\n" + process.Stdout() + process.Log())
		b.ReportMetric(peak/mebibyte, "peak-MiB")
		assert.Equal(b, 1, code)
		assert.LessOrEqual(b, strings.Count(process.Stdout(), "\n"), screen)
		assert.Positive(b, peak)
		assert.LessOrEqual(b, peak, float64(memoryLimit))
	}
}

// peakMemoryOf follows a process to its end, since the kernel's account goes with it.
func peakMemoryOf(ctx context.Context, c *controller) (peak float64) {
	for backoff.Sleep(ctx, 5*time.Millisecond) == nil {
		used, err := c.usage()
		if err != nil {
			break
		}
		peak = max(peak, used.peakMemory)
	}
	return peak
}
