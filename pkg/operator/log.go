package operator

import (
	"context"
	"io"
	"log/slog"

	"github.com/go-logr/logr"
)

type logFlags struct {
	level, format string
}

// into returns ctx with a logger, which both logr.FromContext and logger find.
func (f logFlags) into(ctx context.Context, out io.Writer) context.Context {
	levels := map[string]slog.Level{
		"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError,
	}
	options := &slog.HandlerOptions{Level: levels[f.level], ReplaceAttr: nameDebugLevels}
	if f.format == "json" {
		return logr.NewContextWithSlogLogger(ctx, slog.New(slog.NewJSONHandler(out, options)))
	}
	return logr.NewContextWithSlogLogger(ctx, slog.New(slog.NewTextHandler(out, options)))
}

func logger(ctx context.Context) *slog.Logger { return logr.FromContextAsSlogLogger(ctx) }

// nameDebugLevels calls logr's verbosities DEBUG, where slog would write DEBUG+3 and the like.
func nameDebugLevels(_ []string, attr slog.Attr) slog.Attr {
	if attr.Key == slog.LevelKey {
		if level, ok := attr.Value.Any().(slog.Level); ok && level < slog.LevelInfo {
			return slog.Any(slog.LevelKey, slog.LevelDebug)
		}
	}
	return attr
}
