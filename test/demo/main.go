// Demo shows poolkeeper at work in the lab, and fails unless what it tells is what happened.
// With -stay it tells no story, and leaves the clusters running until it is interrupted.
//
// Run it as `make demo` or `make lab`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/term"
)

const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

type options struct {
	stay, noController bool
	pace               pace
}

func main() {
	o := options{pace: personsPace()}
	flag.BoolVar(&o.stay, "stay", false, "leave the clusters running until Ctrl-C, instead of telling the story")
	flag.BoolVar(&o.noController, "no-controller", false,
		"with -stay: leave the controller out, so that you can run your own")
	flag.Parse()
	if flag.NArg() > 0 || (o.noController && !o.stay) {
		fmt.Fprintln(os.Stderr, "usage: demo [-stay [-no-controller]]")
		os.Exit(exitUsage)
	}

	// The signals stay caught to the end, so that a second Ctrl-C does not cut the cleaning short.
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	animated := term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb"
	if err := run(ctx, o, screen{out: os.Stdout, progress: os.Stderr, animated: animated}); err != nil {
		fmt.Fprintln(os.Stderr, "\ndemo:", err)
		if ctx.Err() != nil {
			os.Exit(exitInterrupted)
		}
		os.Exit(exitFailed)
	}
}

func run(ctx context.Context, o options, s screen) (err error) {
	s.paragraph(
		"poolkeeper in its lab: a hub and spokes on real API servers, with OpenShift's own MachineSet controller. " +
			"AWS and the kubelets are stand-ins, and everything stays on this machine.")
	w := &world{screen: s}
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = errors.New("interrupted") // What it cut short is of no interest.
		}
		err = errors.Join(err, w.close())
	}()
	if err := s.during("starting the hub and the spoke", func() error { return w.start(ctx) }); err != nil {
		return err
	}
	if o.stay {
		return w.stay(ctx, o)
	}
	return w.explain(w.tell(ctx))
}
