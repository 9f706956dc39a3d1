package plan

import (
	"fmt"
	"math"
	"slices"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/capacity"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// rebalanceOf is zero for nil, and for an annotation that makes no sense.
func rebalanceOf(set *model.MachineSet) annotations.RebalanceRecord {
	r := model.RecordIn[annotations.RebalanceRecord](set, annotations.Rebalance)
	if r.Total <= 0 || r.Total > annotations.MaxReplicas {
		return annotations.RebalanceRecord{}
	}
	r.Surplus = min(max(0, r.Surplus), set.Size())
	return r
}

// targets is where the pool's sets are headed.
type targets struct {
	// need is the number of ready Machines to keep on the way,
	// and earlier the size for which the sets were last written.
	need, earlier int32
	// sizes has an entry for each zone.
	sizes []int32
	// shares is set when the sizes include what other sets give up.
	shares string
}

// targets takes the sets whose Machines count as the pool's.
func (p planner) targets(zones []shapedZone, left []leftover, members []capacity.Set) targets {
	var t targets
	for _, z := range zones {
		if z.held() {
			t.sizes = append(t.sizes, z.size())
		} else {
			t.sizes = append(t.sizes, z.share)
		}
	}
	var present, surplus int32
	var records []annotations.RebalanceRecord
	// A set that has only just joined the pool is no sign that a fixed size was lowered.
	var inStatus int32
	for _, set := range members {
		record, size := rebalanceOf(set.MachineSet), min(set.Size(), annotations.MaxReplicas)
		present, surplus = present+size, surplus+record.Surplus
		if record.Total > 0 {
			records = append(records, record)
		}
		if p.InStatus(set.MachineSet) {
			inStatus += size
		}
	}

	t.earlier = present
	if p.Pool.Spec.Replicas != nil {
		t.need, t.earlier = int32(*p.Pool.Spec.Replicas), atMostRecorded(inStatus, records)
		return t
	}

	giving := slices.ContainsFunc(left, func(l leftover) bool { return l.mayGo && l.set.Size() > 0 }) ||
		slices.ContainsFunc(zones, func(z shapedZone) bool { return !z.held() && z.size() > z.share })
	if shares := sharesOf(zones, left); giving {
		t.earlier, t.shares = earlierTotal(records, shares, present-surplus), shares
	} else if surplus > 0 { // A set that was giving is left alone just now.
		t.earlier = earlierTotal(records, shares, present-surplus)
	}
	t.need = t.earlier
	if bounds := p.Pool.Spec.Autoscaling; bounds != nil {
		t.need = min(max(t.need, bounds.MinReplicas), bounds.MaxReplicas)
	}
	// What the sets have been given during a move is no size that was asked for, and then taken back.
	t.earlier = atMostRecorded(t.earlier, records)
	if giving {
		t.sizes = t.toppedUp(zones, left)
	}
	return t
}

func atMostRecorded(total int32, records []annotations.RebalanceRecord) int32 {
	for _, record := range records {
		total = min(total, record.Total)
	}
	return total
}

// earlierTotal is the pool's size before its sets began to grow for the ones that give.
func earlierTotal(records []annotations.RebalanceRecord, shares string, withoutSurplus int32) int32 {
	var recorded, forTheseShares int32
	for _, record := range records {
		recorded = max(recorded, record.Total)
		if record.Shares == shares {
			forTheseShares = max(forTheseShares, record.Total)
		}
	}
	if forTheseShares > 0 {
		return forTheseShares
	}
	return max(recorded, withoutSurplus)
}

// sharesOf changes with any edit after which the sets may have to be given Machines again.
func sharesOf(zones []shapedZone, left []leftover) string {
	var parts []string
	for _, z := range zones {
		if !z.held() {
			parts = append(parts, fmt.Sprint(z.Zone, "=", z.room()))
		}
	}
	for _, l := range left {
		if l.mayGo {
			parts = append(parts, l.zone)
		}
	}
	return annotations.SharesDigest(parts)
}

// room is the most that the zone may hold.
func (z sizedZone) room() int32 {
	switch {
	case z.avoided:
		return 0
	case z.bounds != nil:
		return z.bounds.Max
	default:
		return math.MaxInt32
	}
}

// toppedUp adds to the smallest sets what the others give up. A set is given that once: to add again
// what the autoscaler has removed would be a fight.
func (t targets) toppedUp(zones []shapedZone, left []leftover) []int32 {
	sizes, lacking := slices.Clone(t.sizes), t.need
	for _, size := range sizes {
		lacking -= size
	}
	for _, l := range left {
		if l.isMember() && !l.mayGo {
			lacking -= l.set.Size()
		}
	}
	for ; lacking > 0; lacking-- {
		smallest := -1
		for i, z := range zones {
			if !z.held() && sizes[i] < z.room() && rebalanceOf(z.set).Shares != t.shares &&
				(smallest < 0 || sizes[i] < sizes[smallest]) {
				smallest = i
			}
		}
		if smallest < 0 {
			break
		}
		sizes[smallest]++
	}
	return sizes
}

func (l leftover) isMember() bool { return l.role != Stray || l.inStatus }
