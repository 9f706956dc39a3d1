package machinepool

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
)

func TestAnEditedPoolGoesAheadOfTheRest(t *testing.T) {
	stored := func(generation int64, observed, annotation string) *hub.Pool {
		p := &hub.Pool{}
		p.Name, p.Generation, p.Annotations = "last", generation,
			map[string]string{"poolkeeper.io/avoid-zones": annotation}
		if observed != "" {
			p.Status.Conditions = []hivev1.Condition{{Type: "ObservedGeneration", Message: observed}}
		}
		return p
	}
	for name, c := range map[string]struct {
		before, after *hub.Pool
		initial       bool
		wait          time.Duration
		first         string
	}{
		"a new spec":               {before: stored(1, "1", ""), after: stored(2, "1", ""), first: "last"},
		"a new annotation":         {before: stored(1, "1", ""), after: stored(1, "1", "a"), first: "last"},
		"a new pool":               {after: stored(1, "", ""), first: "last"},
		"an edit before the start": {after: stored(2, "1", ""), initial: true, first: "last"},
		"a new status":             {before: stored(2, "1", ""), after: stored(2, "2", ""), first: "other"},
		"a pool that is in step":   {after: stored(2, "2", ""), initial: true, first: "other"},
		"a pool from Hive":         {after: stored(2, "", ""), initial: true, first: "other"},
		"an edit of a while ago": {
			before: stored(1, "1", ""), after: stored(2, "1", ""), wait: time.Minute, first: "other",
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := &reconciler{pools: poolStates{byPool: map[types.NamespacedName]poolState{}}}
				queue := r.newQueue("", workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
				defer queue.ShutDown()
				if c.before == nil {
					r.onEdit(itself).Create(t.Context(),
						event.CreateEvent{Object: c.after, IsInInitialList: c.initial}, queue)
				} else {
					r.onEdit(itself).Update(t.Context(),
						event.UpdateEvent{ObjectOld: c.before, ObjectNew: c.after}, queue)
				}
				if queue.Len() > 0 { // The pass that the edit causes only begins to connect.
					request, _ := queue.Get()
					queue.Done(request)
				}
				time.Sleep(c.wait)

				r.wake(types.NamespacedName{Name: "other"})
				r.wake(types.NamespacedName{Name: "last"})
				synctest.Wait()

				request, _ := queue.Get()
				assert.Equal(t, c.first, request.Name)
			})
		})
	}
}
