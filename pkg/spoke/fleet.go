package spoke

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke/mirror"
	"poolkeeper.io/poolkeeper/pkg/spoke/wire"
)

// Member is a pool that has an interest in a spoke.
type Member struct {
	// Pool is the MachinePool on the hub, and Name its spec.name.
	Pool types.NamespacedName
	Name string
	// Cluster is the name of its ClusterDeployment.
	Cluster    string
	Autoscales bool
	// ReadsRules asks for the spoke's NodeReadinessRules.
	ReadsRules bool
	// Repairs asks for its MachineHealthChecks.
	Repairs bool
	// Urgent lets the spoke connect ahead of those that wait.
	Urgent bool
}

// IsConcerned tells whether any of the events, which the mirror has taken in, is to wake the pool.
func (m Member) IsConcerned(spoke mirror.Mirror, infraID string, events []mirror.Event) bool {
	pool := mirror.Pool{InfraID: infraID, Name: m.Name, Autoscales: m.Autoscales, ReadsRules: m.ReadsRules}
	return slices.ContainsFunc(events, func(e mirror.Event) bool { return spoke.Concerns(e, pool) })
}

// View is a spoke as it is known at one moment.
type View struct {
	// Connecting is true while it is open whether the spoke can be reached, and Busy while another pool has just begun
	// to write to it. Nothing else is set then.
	Connecting, Busy bool
	// Problem is why it cannot be reached. Without one, the Snapshot is whole.
	Problem  *problem.Problem
	Snapshot model.Snapshot
	Writer   Writer
}

// Writer changes a spoke.
type Writer interface {
	// Reserve lets one pool at a time write, so that a spoke that hangs holds up one worker only.
	// A pool that is turned away is woken later.
	Reserve() (unlock func(), ok bool)
	// Write returns the object as the spoke stored it, or nil after a delete. It is safe for concurrent use.
	// The error is ErrStale, ErrDisconnected or a *problem.Problem.
	Write(context.Context, model.Change) (model.Object, error)
}

// Fleet holds one watched connection for each spoke that has a pool. It is safe for concurrent use.
type Fleet struct {
	// MaxMemory is how many bytes may be kept of one spoke; zero means DefaultMaxMemory.
	// Set it before the first Observe.
	MaxMemory int64

	ctx    context.Context
	wake   func(types.NamespacedName)
	codec  *wire.Codec
	slots  slots
	writes *prometheus.CounterVec

	mu sync.Mutex
	// links is keyed by ClusterDeployment, and clusters maps each pool to that key.
	links    map[types.NamespacedName]*link
	clusters map[types.NamespacedName]types.NamespacedName
}

// NewFleet returns a Fleet whose connections end with the context. It calls wake, which must not block,
// with each pool that something on its spoke concerns. The registerer may be nil.
func NewFleet(ctx context.Context, wake func(types.NamespacedName), registerer prometheus.Registerer) *Fleet {
	metrics := promauto.With(registerer)
	f := &Fleet{
		ctx: ctx, wake: wake, codec: wire.NewCodec(), slots: newSlots(),
		links: map[types.NamespacedName]*link{}, clusters: map[types.NamespacedName]types.NamespacedName{},
		writes: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "poolkeeper_spoke_writes_total", Help: "Writes to spokes.",
		}, []string{"kind", "verb", "result"}),
	}
	for _, state := range []string{
		stateConnecting, stateConnected, string(problem.ClusterUnreachable), string(problem.InvalidKubeconfig),
		string(problem.WrongCluster),
		string(problem.ClusterTooLarge), string(problem.SecretUnreadable),
	} {
		metrics.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "poolkeeper_spokes", Help: "Spokes by the state of their connection.",
			ConstLabels: prometheus.Labels{"state": state},
		}, func() float64 { return f.count(state) })
	}
	return f
}

func (f *Fleet) count(state string) (n float64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, l := range f.links {
		if l.state() == state {
			n++
		}
	}
	return n
}

// Observe returns the spoke from memory and never waits. From then on, the pool is woken for it.
func (f *Fleet) Observe(member Member, target Target) View {
	l := f.join(member, target)
	l.mu.Lock()
	s, problem := l.session, l.problem
	l.mu.Unlock()
	switch {
	case problem != nil:
		return View{Problem: problem}
	case s == nil || s.ctx.Err() != nil:
		return View{Connecting: true}
	case l.writes.putsOff(member.Pool):
		return View{Busy: true}
	}
	snapshot, ok := s.snapshot(member)
	if !ok {
		return View{Connecting: true}
	}
	return View{
		Snapshot: snapshot, Writer: writer{link: l, session: s, pool: member.Pool, seen: snapshot.ClusterAPISets},
	}
}

func (f *Fleet) join(member Member, target Target) *link {
	f.mu.Lock()
	defer f.mu.Unlock()
	cluster := types.NamespacedName{Namespace: member.Pool.Namespace, Name: member.Cluster}
	if f.clusters[member.Pool] != cluster {
		f.leave(member.Pool)
		f.clusters[member.Pool] = cluster
	}

	l := f.links[cluster]
	if l == nil || l.target != target {
		members := map[types.NamespacedName]Member{}
		if l != nil {
			l.stop()
			maps.Copy(members, l.members)
		}
		log := logr.FromContextOrDiscard(f.ctx).WithValues("cluster", cluster.String())
		ctx, stop := context.WithCancel(logr.NewContext(f.ctx, log))
		l = &link{fleet: f, target: target, stop: stop, members: members, writes: writeLock{wake: f.wake}}
		l.urgent, l.hurry = context.WithCancel(context.Background())
		f.links[cluster] = l
		go l.supervise(ctx, 0)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.members[member.Pool] = member
	if member.Urgent && l.session == nil {
		l.hurry()
	}
	return l
}

// Leave ends a pool's interest in its spoke. The connection goes with the last pool.
func (f *Fleet) Leave(key types.NamespacedName) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.leave(key)
}

func (f *Fleet) leave(key types.NamespacedName) {
	cluster := f.clusters[key]
	delete(f.clusters, key)
	l := f.links[cluster]
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if delete(l.members, key); len(l.members) == 0 {
		l.stop()
		delete(f.links, cluster)
	}
}
