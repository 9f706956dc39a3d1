package operator

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestARivalsLeaseLapsesByOurOwnClock(t *testing.T) {
	// look is one poll, in seconds: our time, and the renewal by the holder's clock.
	type look struct {
		at, stamped int64
		live        bool
	}
	for name, looks := range map[string][]look{
		"its holder dies":         {{100, 99, true}, {110, 99, true}, {115, 99, false}},
		"long dead":               {{100, 10, false}, {105, 10, false}},
		"its holder's clock lags": {{100, 10, false}, {105, 15, true}, {119, 15, true}, {120, 15, false}},
		"its holder's clock runs": {{100, 900, true}, {114, 900, true}, {115, 900, false}},
	} {
		r := newRivals(electionFlags{}, &cluster{}, "usual", Options{LeaseName: "work"})
		for _, look := range looks {
			lease := coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "work"}, Spec: coordinationv1.LeaseSpec{
				HolderIdentity: new("other"), LeaseDurationSeconds: new(int32(15)),
				RenewTime: new(metav1.NewMicroTime(time.Unix(look.stamped, 0))),
			}}
			live := r.live([]coordinationv1.Lease{lease}, time.Unix(look.at, 0))
			assert.Equal(t, look.live, len(live) > 0, "%s, at %d", name, look.at)
		}
	}
}

func TestAPodLooksForRivalsOnlyInItsOwnAndTheUsualNamespace(t *testing.T) {
	r := newRivals(electionFlags{}, &cluster{namespace: "own", inPod: true}, "usual", Options{})
	assert.ElementsMatch(t, []string{"own", "usual"}, r.namespaces)
}
