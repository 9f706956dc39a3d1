package plan

import (
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/capacity"
	"poolkeeper.io/poolkeeper/pkg/health"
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
	// topsUp is true when they get that in this pass. Until they have, only the others' replicas tell the pool's size.
	topsUp bool
	// recordsFirst is true when nothing moves until a set has been seen to keep its record.
	recordsFirst bool
}

// targets takes the sets whose Machines count as the pool's, and the replicas of each zone that are no surge
// whatever its set claims.
func (p *planner) targets(zones []shapedZone, left []leftover, members []capacity.Set, floors []int32) targets {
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

	if p.Pool.Spec.Replicas != nil {
		t.need, t.earlier = int32(*p.Pool.Spec.Replicas), atMostRecorded(inStatus, records)
		return t
	}

	for i, z := range zones {
		t.sizes[i], present = max(t.sizes[i], min(floors[i], z.room())), present+max(0, floors[i]-z.size())
	}
	t.earlier = present
	least, most := int32(0), int32(annotations.MaxReplicas)
	if bounds := p.Pool.Spec.Autoscaling; bounds != nil {
		least, most = bounds.MinReplicas, bounds.MaxReplicas
	}
	records = slices.DeleteFunc(records,
		func(r annotations.RebalanceRecord) bool { return r.Total > max(present, most) })
	giving, awaited := p.inMotion(zones, left)
	last, shares := model.ReportedIn(p.Pool.Status), sharesOf(zones, left)
	if giving > 0 || surplus > 0 { // With only a surplus, a set that was giving is left alone just now.
		t.earlier = earlierTotal(records, shares, present-surplus)
	}
	if len(records) == 0 && last.ProgressReason == health.Rebalancing && last.Synced == corev1.ConditionTrue {
		t.earlier -= min(giving, awaited) // The records are lost, but the Machines on their way are the move's.
	}
	t.need = min(max(t.earlier, least), most)
	// What the sets have been given during a move is no size that was asked for, and then taken back.
	t.earlier = atMostRecorded(t.earlier, records)
	if giving == 0 {
		return t
	}
	t.shares = shares
	sizes := t.toppedUp(zones, left)
	if t.topsUp = !slices.Equal(sizes, t.sizes); t.topsUp && len(records) == 0 && last.WriteFailed {
		// If a webhook drops the records, each pass would take the grown pool for the size to keep, and add again.
		t.shares, t.recordsFirst = "", true
	} else {
		t.sizes = sizes
	}
	return t
}

// inMotion counts the replicas that sets have to give up, and those of the other sets that have no Node yet.
func (p *planner) inMotion(zones []shapedZone, left []leftover) (giving, awaited int32) {
	for _, z := range zones {
		switch {
		case z.held():
		case z.size() > z.share:
			giving += z.size() - z.share
		case z.size() > 0:
			awaited += max(0, z.size()-p.countJoined(z.set))
		}
	}
	for _, l := range left {
		if l.mayGo {
			giving += l.set.Size()
		}
	}
	return giving, awaited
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
