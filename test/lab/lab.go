// Package lab is a hub, its spokes and AWS on loopback, for tests, benchmarks and the demo.
//
// Each cluster is a real etcd and kube-apiserver. A spoke runs machine-api-operator's MachineSet and
// MachineHealthCheck controllers, nodelink and webhooks, with package fakecloud for the rest; package fakeaws
// answers for AWS.
// Package fakespoke is a lighter spoke, for fleets and faults, and is started apart from a Lab.
// poolkeeper itself runs as a child process. Nothing outlives the program that started the lab.
//
//	l, err := lab.Start(ctx, lab.Options{})
//	defer l.Close()
//	cluster, err := l.InstallAWS(ctx, lab.AWSOptions{})
//	operator, err := l.Launch(ctx, lab.Command{Args: []string{"run"}})
//	err = l.Hub.Client.Create(ctx, cluster.Pool("worker", 6))
//
// The program must run inside the checkout. These environment variables apply:
//
//	KUBEBUILDER_ASSETS   the directory of etcd, kube-apiserver and kubectl; else hack/server-binaries.sh finds them
//	POOLKEEPER_BIN       a poolkeeper binary to run; else cmd/poolkeeper is built
//	POOLKEEPER_LAB_LOG   if set, the spokes' controllers log to standard error
package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
	"poolkeeper.io/poolkeeper/test/lab/internal/reaper"
)

// The project's CRDs, as paths for Server.InstallCRDs.
const (
	HiveCRDs      = "config/crd/hive"
	PolicyCRDs    = "config/crd/policy"
	ReadinessCRDs = "config/crd/readiness"
)

// patience bounds each of the lab's own waits. It is generous, because a busy machine is no failure.
const patience = 2 * time.Minute

const pollInterval = 60 * time.Millisecond

// Options says what to leave out. The zero value is a whole lab.
type Options struct {
	NoHub   bool
	NoSpoke bool
	// NoCRDs starts without HiveCRDs, PolicyCRDs and ReadinessCRDs, to be installed later.
	NoCRDs bool
	// AllCores is for benchmarks. Otherwise each server keeps to one core, where the same work takes less CPU time.
	AllCores bool
	// OldestServers runs the oldest Kubernetes that the manifests support.
	OldestServers bool
}

// Lab is a running lab. Hub and Spoke are nil if they were left out.
type Lab struct {
	Hub   *Server
	Spoke *Spoke
	AWS   *fakeaws.Server

	options  Options
	checkout checkout
	reaper   *reaper.Reaper
	clusters atomic.Int64

	building sync.Mutex
	binary   string

	mu        sync.Mutex
	spokes    []*Spoke
	processes []*Process
}

// routeLogs runs once, because the libraries' loggers are global and unsafe to change while in use.
var routeLogs = sync.OnceFunc(func() {
	logger := logr.Discard()
	if os.Getenv("POOLKEEPER_LAB_LOG") != "" {
		logger = textlogger.NewLogger(textlogger.NewConfig())
	}
	klog.SetLogger(logger)
	log.SetLogger(logger)
})

// Start brings a lab up. The context bounds only the start; the lab runs until Close.
func Start(ctx context.Context, options Options) (*Lab, error) {
	routeLogs()
	l := &Lab{options: options}
	var err error
	if l.checkout, err = findCheckout(ctx, options.OldestServers); err != nil {
		return nil, err
	}
	if l.reaper, err = reaper.Start(); err != nil {
		return nil, err
	}
	l.AWS = fakeaws.Start()

	var group errgroup.Group
	if !options.NoHub {
		group.Go(func() (err error) {
			if l.Hub, err = l.startServer(ctx, "hub"); err != nil || options.NoCRDs {
				return err
			}
			return l.Hub.InstallCRDs(HiveCRDs, PolicyCRDs)
		})
	}
	if !options.NoSpoke {
		group.Go(func() (err error) {
			l.Spoke, err = l.AddSpoke(ctx)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// Reset readies the lab for the next test. It kills every poolkeeper process, starts stopped servers,
// deletes what tests and Install made, and forgets steering, faults and recorded calls.
// Added spokes stay, as do namespaces, CRDs, RBAC and admission policies.
func (l *Lab) Reset(ctx context.Context) error {
	errs := []error{l.killProcesses()}
	l.AWS.Reset()
	if l.Hub != nil {
		errs = append(errs, l.Hub.reset(ctx))
	}
	for _, spoke := range l.allSpokes() {
		errs = append(errs, spoke.reset(ctx))
	}
	return errors.Join(errs...)
}

// SecondSpoke is added when it is first asked for. Unlike AddSpoke, it serves one test after another.
func (l *Lab) SecondSpoke(ctx context.Context) (*Spoke, error) {
	if spokes := l.allSpokes(); len(spokes) > 1 {
		return spokes[1], nil
	}
	return l.AddSpoke(ctx)
}

// Close stops everything and removes the lab's files.
func (l *Lab) Close() error {
	errs := []error{l.killProcesses()}
	l.AWS.Close()
	for _, spoke := range l.allSpokes() {
		errs = append(errs, spoke.close())
	}
	return errors.Join(append(errs, l.reaper.Close())...)
}

func (l *Lab) allSpokes() []*Spoke {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.spokes)
}

// Await polls until check returns nil. If the context or the lab's patience ends first, it returns check's last error.
func Await(ctx context.Context, check func(context.Context) error) error {
	var last error
	began := time.Now()
	err := wait.PollUntilContextTimeout(ctx, pollInterval, patience,
		true, func(ctx context.Context) (bool, error) {
			slowDown(began)
			err := check(ctx)
			// An attempt that the deadline cut short says less than the one before it.
			if last == nil || ctx.Err() == nil {
				last = err
			}
			return err == nil, nil
		})
	if err != nil {
		return fmt.Errorf("gave up waiting (%w): %w", err, last)
	}
	return nil
}

// slowDown spaces out the attempts of a long wait, which would take the CPU from what it is waiting for.
func slowDown(began time.Time) {
	time.Sleep(min(time.Since(began)/4, 500*time.Millisecond))
}
