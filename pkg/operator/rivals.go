package operator

import (
	"cmp"
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/permission"
)

// rivals finds the other processes that hold a Lease for the same work, and that no election keeps out:
// this one takes no part in it, or theirs is in another namespace or for a wider or narrower shard.
type rivals struct {
	namespaces []string
	// only narrows the list where just one name counts.
	only     fields.Selector
	overlaps func(leaseName string) bool
	// elected is the Lease that this process runs for, if it does.
	elected types.NamespacedName

	renewals map[types.NamespacedName]renewal
}

// renewal is the last one of a Lease, by its holder's clock and by ours.
type renewal struct{ stamped, seen time.Time }

// newRivals looks in the process's own namespace and in the usual one, so that no tenant's Lease can stop a deployment.
// A kubeconfig's context says nothing of where a deployment is, so with no better word it looks everywhere.
func newRivals(flags electionFlags, c *cluster, usualNamespace string, options Options) *rivals {
	own := cmp.Or(flags.namespace, c.namespace)
	r := &rivals{namespaces: []string{metav1.NamespaceAll}, only: fields.Everything(), overlaps: options.Overlaps}
	if flags.namespace != "" || c.inPod {
		r.namespaces = order.Distinct([]string{own, usualNamespace})
	}
	if r.overlaps == nil {
		r.only = fields.OneTermEqualSelector(metav1.ObjectNameField, options.LeaseName)
		r.overlaps = func(name string) bool { return name == options.LeaseName }
	}
	if flags.enabled {
		r.elected = types.NamespacedName{Namespace: own, Name: options.LeaseName}
	}
	return r
}

func (r *rivals) precondition() Precondition { return Precondition{Name: "lease", Check: r.check} }

func (r *rivals) check(ctx context.Context, cluster kubernetes.Interface) (string, error) {
	var leases []coordinationv1.Lease
	options := metav1.ListOptions{FieldSelector: r.only.String()}
	for _, namespace := range r.namespaces {
		list, err := cluster.CoordinationV1().Leases(namespace).List(ctx, options)
		if err != nil {
			return "", fmt.Errorf("cannot tell whether another process holds a Lease: %w",
				permission.Name(err, "list leases.coordination.k8s.io"))
		}
		leases = append(leases, list.Items...)
	}
	live := r.live(leases, time.Now())
	if len(live) == 0 {
		return "", nil
	}
	return fmt.Sprintf("another process, %q, holds Lease %s/%s for the same work: stop one of the two, "+
		"or give both --leader-elect and the same Lease",
		*live[0].Spec.HolderIdentity, live[0].Namespace, live[0].Name), nil
}

// live returns the rivals' Leases that have not lapsed. The holder's clock is believed only at first sight.
func (r *rivals) live(leases []coordinationv1.Lease, now time.Time) (live []coordinationv1.Lease) {
	before := r.renewals
	r.renewals = map[types.NamespacedName]renewal{}
	for _, lease := range leases {
		key, spec := types.NamespacedName{Namespace: lease.Namespace, Name: lease.Name}, lease.Spec
		held := ptr.Deref(spec.HolderIdentity, "") != "" && spec.RenewTime != nil
		if !held || key == r.elected || !r.overlaps(key.Name) {
			continue
		}
		last, known := before[key]
		switch stamped := spec.RenewTime.Time; {
		case known && stamped.Equal(last.stamped):
		case known && stamped.After(last.stamped), stamped.After(now):
			last = renewal{stamped: stamped, seen: now}
		default:
			last = renewal{stamped: stamped, seen: stamped}
		}
		r.renewals[key] = last
		if now.Sub(last.seen) < time.Duration(ptr.Deref(spec.LeaseDurationSeconds, 0))*time.Second {
			live = append(live, lease)
		}
	}
	return live
}
