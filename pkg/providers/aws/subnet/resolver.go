package subnet

import (
	"context"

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

// Reader returns one plan's view of an account.
func (r *Resolver) Reader(account Account, fresh lookup.Freshness) *lookup.Reader[Question, Answer] {
	source := lookup.Source[Question, Answer]{
		Key: account.Key, Budget: account.Budget, Combines: Question.combines, Denied: isDenied,
		Fetch: func(ctx context.Context, budget *rate.Limiter, batch []Question) map[Question]lookup.Result[Answer] {
			client, err := account.Connect(ctx)
			c := caller{
				client: client, budget: budget, calls: r.calls,
				answers: map[Question]Answer{}, refusals: map[Question]error{},
			}
			return c.answer(ctx, batch, err)
		},
	}
	return r.cache.Reader(source, fresh)
}
