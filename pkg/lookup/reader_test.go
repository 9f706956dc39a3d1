package lookup_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/time/rate"

	"poolkeeper.io/poolkeeper/pkg/lookup"
)

var errDenied, errDown = errors.New("denied"), errors.New("down")

// oracle answers a question with its length. The questions "denied", "down", "hang" and "overlooked" go wrong.
type oracle struct {
	*lookup.Cache[string, int]

	started time.Time
	mu      sync.Mutex
	batches [][]string
}

func withOracle(t *testing.T, test func(*testing.T, *oracle)) {
	synctest.Test(t, func(t *testing.T) {
		o := &oracle{Cache: lookup.New[string, int](lookup.Options{}), started: time.Now()}
		defer o.Close()
		test(t, o)
	})
}

func (o *oracle) fetch(ctx context.Context, _ *rate.Limiter, batch []string) map[string]lookup.Result[int] {
	o.mu.Lock()
	o.batches = append(o.batches, batch)
	o.mu.Unlock()
	results := map[string]lookup.Result[int]{}
	for _, q := range batch {
		if q == "hang" {
			<-ctx.Done()
		}
		results[q] = lookup.Result[int]{
			Answer: len(q), Err: map[string]error{"denied": errDenied, "down": errDown, "hang": ctx.Err()}[q],
		}
	}
	delete(results, "overlooked")
	return results
}

func (o *oracle) sent() [][]string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.batches)
}

func (o *oracle) reader() *lookup.Reader[string, int] {
	source := lookup.Source[string, int]{
		Fetch: o.fetch, Denied: func(err error) bool { return errors.Is(err, errDenied) },
	}
	return o.Reader(source, lookup.Freshness{NotBefore: o.started, MaxAge: time.Hour})
}

// advise is one plan that has one advisory question.
func (o *oracle) advise(q string) (outcome lookup.Outcome, next time.Time) {
	r := o.reader()
	_, outcome = r.Advise(q)
	next = r.Questions().Ask(func() {})
	synctest.Wait()
	return outcome, next
}

func TestAdviceThatHangsHoldsUpNoRequiredAnswer(t *testing.T) {
	withOracle(t, func(t *testing.T, o *oracle) {
		r := o.reader()
		r.Advise("hang")
		r.Require("abc")
		r.Require("abcd")
		questions := r.Questions()
		assert.True(t, questions.AwaitsAdvice)
		synctest.Wait()
		require.Empty(t, o.sent(), "a plan starts no look-up")
		questions.Ask(func() {})
		synctest.Wait()

		r = o.reader()
		answer, answered := r.Require("abc")
		_, outcome := r.Advise("hang")
		assert.True(t, answered)
		assert.Equal(t, 3, answer)
		assert.Equal(t, lookup.Pending, outcome)
		assert.False(t, r.Incomplete())
		assert.ElementsMatch(t, [][]string{{"abc", "abcd"}, {"hang"}}, o.sent())
	})
}

func TestOnlyARequiredQuestionMakesAPlanIncomplete(t *testing.T) {
	for q, want := range map[string]lookup.Outcome{
		"denied": lookup.Denied, "down": lookup.Failed, "overlooked": lookup.Failed,
	} {
		withOracle(t, func(t *testing.T, o *oracle) {
			o.advise(q)
			r := o.reader()
			_, outcome := r.Advise(q)
			assert.Equal(t, want, outcome, q)
			assert.False(t, r.Incomplete() || r.Questions().AwaitsAdvice, q)
			require.NoError(t, r.Failure())

			r.Require(q)
			assert.True(t, r.Incomplete(), q)
			assert.Error(t, r.Failure())
		})
	}
}

func TestAReaderDoesNotChangeItsMind(t *testing.T) {
	withOracle(t, func(t *testing.T, o *oracle) {
		early := o.reader()
		early.Peek("abc")
		early.Questions().Ask(func() {})
		synctest.Wait()
		require.Empty(t, o.sent(), "a peek leads to no call")
		o.advise("abc")

		_, outcome := early.Advise("abc")

		assert.Equal(t, lookup.Pending, outcome)
		assert.Equal(t, time.Now(), early.Questions().Ask(func() {}), "it is told to look again")
	})
}

func TestAdviceInUseIsRenewedBeforeItLapses(t *testing.T) {
	for q, tc := range map[string]struct {
		outcome lookup.Outcome
		every   time.Duration
	}{"abc": {lookup.Answered, time.Hour}, "denied": {lookup.Denied, 5 * time.Minute}} {
		withOracle(t, func(t *testing.T, o *oracle) {
			o.advise(q)
			for range 5 {
				_, next := o.advise(q)
				require.Equal(t, tc.every, time.Until(next))
				time.Sleep(tc.every)
				outcome, _ := o.advise(q)
				require.Equal(t, tc.outcome, outcome)
			}
			assert.Len(t, o.sent(), 6)

			time.Sleep(2*tc.every + time.Second)
			outcome, _ := o.advise(q)
			assert.Equal(t, lookup.Pending, outcome, "out of use, it has lapsed")
		})
	}
}

func TestCloseEndsALookUp(t *testing.T) {
	withOracle(t, func(t *testing.T, o *oracle) {
		o.advise("hang")
		o.Close()
		synctest.Wait()
		result, _ := o.reader().Peek("hang")
		assert.ErrorIs(t, result.Err, context.Canceled)
	})
}
