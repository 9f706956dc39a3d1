package subnet

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"golang.org/x/time/rate"

	"poolkeeper.io/poolkeeper/pkg/lookup"
)

// Half of what EC2 allows an account in a region, which the clusters' own controllers draw on too.
const (
	budgetPerSecond = 10
	budgetBurst     = 50
)

// Resolver asks EC2 and remembers the answers. It is safe for concurrent use.
type Resolver struct {
	calls *prometheus.CounterVec
	cache *lookup.Cache[Question, Answer]
}

// NewResolver returns an empty Resolver. The registerer may be nil.
func NewResolver(registerer prometheus.Registerer) *Resolver {
	metrics := promauto.With(registerer)
	lookups := metrics.NewCounterVec(prometheus.CounterOpts{
		Name: "poolkeeper_ec2_cache_lookups_total",
		Help: "Questions for EC2 that the cache could answer, or had to send.",
	}, []string{"result"})
	return &Resolver{
		calls: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "poolkeeper_ec2_calls_total", Help: "Calls to EC2.",
		}, []string{"action", "result"}),
		cache: lookup.New[Question, Answer](
			lookup.Options{PerSecond: budgetPerSecond, Burst: budgetBurst, Count: func(hit bool, n int) {
				result := "miss"
				if hit {
					result = "hit"
				}
				lookups.WithLabelValues(result).Add(float64(n))
			}}),
	}
}

// Close ends the look-ups that are under way. Without it, each ends by itself within two minutes.
func (r *Resolver) Close() { r.cache.Close() }

// Known returns the answer if there is one from notBefore or later, and else the last failure to get one.
// An earlier failure counts only until it may be retried.
func (r *Resolver) Known(account Account, q Question, notBefore time.Time) (Answer, bool) {
	result, known := r.cache.Known(account.Key, q, notBefore, notBefore)
	result.Answer.Err = result.Err
	return result.Answer, known
}

// Request is what one caller wants to know.
type Request struct {
	// Needed questions are asked unless they have an answer from NotBefore or later.
	Needed []Question
	// Checked questions are asked once MaxAge has passed since NotBefore and since they were last tried.
	Checked   []Question
	NotBefore time.Time
	MaxAge    time.Duration
	// Wake is called, on another goroutine, when an attempt at any of the questions has ended.
	Wake func()
}

// Ask starts the look-ups that are due, bar those that are under way or backing off, and does not wait for them.
// It returns when the next falls due, or the zero time.
// Other callers may share the look-ups, so they outlive the context.
func (r *Resolver) Ask(_ context.Context, account Account, request Request) (next time.Time) {
	return r.cache.Ask(r.source(account), lookup.Request[Question](request))
}

// Reader returns one plan's view of an account.
func (r *Resolver) Reader(account Account, fresh lookup.Freshness) *lookup.Reader[Question, Answer] {
	return r.cache.Reader(r.source(account), fresh)
}

func (r *Resolver) source(account Account) lookup.Source[Question, Answer] {
	return lookup.Source[Question, Answer]{
		Key: account.Key, Budget: account.Budget, Combines: Question.combines, Denied: isDenied,
		Fetch: func(ctx context.Context, budget *rate.Limiter, batch []Question) map[Question]lookup.Result[Answer] {
			client, err := account.Connect(ctx)
			c := caller{client: metered{
				client: client, budget: budget, calls: r.calls,
			}, answers: map[Question]Answer{}, refusals: map[Question]error{}}
			return c.answer(ctx, batch, err)
		},
	}
}
