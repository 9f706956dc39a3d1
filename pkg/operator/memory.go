package operator

import (
	"context"
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// limitMemory has Go collect in time to stay a tenth under the container's memory limit.
// GOMEMLIMIT and GOGC in the environment have the last word.
func limitMemory(ctx context.Context, gcPercent int) {
	if gcPercent > 0 && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	if _, err := memlimit.Set(); err != nil {
		logger(ctx).Debug("No memory limit is known", "err", err)
	}
}
