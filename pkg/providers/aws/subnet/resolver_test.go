package subnet_test

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
)

func hang(
	ctx context.Context, _ *ec2.DescribeSubnetsInput, _ ...func(*ec2.Options),
) (*ec2.DescribeSubnetsOutput, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestCallersShareOneFlightAndEachIsWokenOnce(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		var woken atomic.Int32
		b.expectAny().
			DoAndReturn(
				func(context.Context, *ec2.DescribeSubnetsInput, ...func(
					*ec2.Options,
				)) (*ec2.DescribeSubnetsOutput, error) {
					time.Sleep(time.Second)
					return page("", named("subnet-0", "a", "")), nil
				})
		for range 20 {
			b.ask(request{Needed: manyIDs(2), Wake: func() { woken.Add(1) }})
		}
		_, known := b.known(subnet.ByID("subnet-0"), time.Time{})
		require.False(t, known)
		require.Zero(t, woken.Load())
		startLate := b.plan(need(manyIDs(2)...))

		time.Sleep(time.Second)
		synctest.Wait()

		assert.EqualValues(t, 20, woken.Load())
		assert.Equal(t, []string{"subnet-0"}, b.ids(subnet.ByID("subnet-0")))
		assert.Equal(t, time.Now(), startLate(), "a caller that missed the answer is told to look again")
	})
}

func TestHangingAccountHoldsUpNoOtherAndMeetsItsDeadline(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		q, hanging := subnet.ByID("subnet-1"), b.account
		b.expectAny().DoAndReturn(hang)
		b.ask(need(q))

		b.account.Key = "other tenant"
		b.expectAny().Return(page("", named("subnet-1", "a", "")), nil)
		b.ask(need(q))
		assert.Equal(t, []string{"subnet-1"}, b.ids(q))

		b.account = hanging
		time.Sleep(10 * time.Second)
		synctest.Wait()
		assert.EqualError(t, b.failure(q), "DescribeSubnets failed: no answer within 10s")
	})
}

func TestFailuresBackOffUntilAnAnswerComes(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		three := need(manyIDs(3)...)
		for _, seconds := range []time.Duration{1, 2, 4, 8, 16, 32, 60, 60} {
			b.expectAny().Return(nil, errors.New("down"))
			b.ask(three)
			wait := time.Until(b.ask(three))
			require.LessOrEqual(t, wait, seconds*time.Second)
			require.GreaterOrEqual(t, wait, seconds*time.Second*3/4)
			time.Sleep(wait)
		}
		b.expectAny().Return(page(""), nil)
		b.ask(three)
		assert.Equal(t, subnet.Answer{}, b.answer(three.Needed[0]))
	})
}

func TestFailureToConnectIsTheAnswer(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		refused := errors.New("no settings")
		b.account.Connect = func(context.Context) (subnet.EC2, error) { return nil, refused }
		b.ask(need(subnet.OrdinaryZones()))
		assert.Equal(t, refused, b.failure(subnet.OrdinaryZones()))
	})
}

func TestCheckWaitsForMaxAgeAndItsFailureKeepsTheAnswer(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		q := subnet.ByName("a", "x")
		check := request{Checked: []subnet.Question{q}, NotBefore: time.Now(), MaxAge: time.Hour}
		for _, step := range []struct {
			reply *ec2.DescribeSubnetsOutput
			err   error
			want  string
		}{
			{page("", named("subnet-1", "a", "x")), nil, "subnet-1"},
			{nil, errors.New("down"), "subnet-1"},
			{page("", named("subnet-2", "a", "x")), nil, "subnet-2"},
		} {
			require.Equal(t, time.Hour, time.Until(b.ask(check)))
			time.Sleep(time.Hour)
			b.expectAny().Return(step.reply, step.err)
			b.ask(check)
			assert.Equal(t, []string{step.want}, b.ids(q))
		}
	})
}

func TestAnswerFromBeforeNotBeforeIsAskedForAgain(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		q := subnet.ByID("subnet-new")
		b.expectAny().Return(page(""), nil)
		b.ask(need(q))
		time.Sleep(time.Second)
		_, known := b.known(q, time.Now())
		require.False(t, known)

		b.expectAny().Return(page("", named("subnet-new", "a", "")), nil)
		b.ask(request{Needed: []subnet.Question{q}, NotBefore: time.Now()})

		assert.Equal(t, []string{"subnet-new"}, b.ids(q))
	})
}

func TestFailureFromBeforeNotBeforeCountsOnlyUntilItMayBeRetried(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		q := subnet.ByID("subnet-1")
		b.expectAny().Return(nil, errors.New("down"))
		b.ask(need(q))
		for _, known := range []bool{true, false} {
			time.Sleep(600 * time.Millisecond)
			_, got := b.known(q, time.Now())
			assert.Equal(t, known, got)
		}
	})
}

func TestBudgetIsPerPayer(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		var calls atomic.Int32
		b.expectAny().AnyTimes().Return(page(""), nil).
			Do(func(context.Context, *ec2.DescribeSubnetsInput, ...func(*ec2.Options)) { calls.Add(1) })
		for i, q := range manyIDs(100) {
			b.account.Key = strconv.Itoa(i)
			b.ask(need(q))
		}
		require.EqualValues(t, 50, calls.Load(), "half of EC2's bucket")

		b.account.Budget = "another payer"
		b.ask(need(subnet.ByID("subnet-other")))
		require.EqualValues(t, 51, calls.Load())

		time.Sleep(2 * time.Second)
		synctest.Wait()
		require.EqualValues(t, 71, calls.Load(), "half of EC2's rate")
		time.Sleep(time.Minute)
		assert.EqualValues(t, 101, calls.Load())
	})
}

func TestCacheIsBoundedAndKeepsWhatIsInUse(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		b.expectAny().AnyTimes().Return(page(""), nil)
		used, unused := subnet.ByID("subnet-used"), subnet.ByID("subnet-unused")
		b.ask(need(used, unused))

		for batch := range slices.Chunk(manyIDs(100_000), 5000) {
			b.ask(need(batch...))
			time.Sleep(time.Minute)
			b.answer(used)
		}

		_, known := b.known(unused, time.Time{})
		assert.False(t, known)
	})
}
