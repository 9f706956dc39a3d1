package spoke

import (
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// DefaultMaxMemory is how many bytes may be kept of one spoke, unless Fleet.MaxMemory says otherwise.
const DefaultMaxMemory = 128 << 20

// memoryQuota bounds what is kept of one spoke. It is safe for concurrent use.
type memoryQuota struct {
	limit int64

	mu   sync.Mutex
	used map[model.Kind]int64
}

func newMemoryQuota(limit int64) *memoryQuota {
	return &memoryQuota{limit: limit, used: map[model.Kind]int64{}}
}

// use records how much a kind takes now, and fails if that is too much. The optional kinds
// get only what the required ones leave, so that they cannot cost the whole spoke.
func (q *memoryQuota) use(kind model.Kind, bytes int64) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.used[kind] = bytes
	var total int64
	for other, used := range q.used {
		if isOptional(kind) || !isOptional(other) {
			total += used
		}
	}
	if total <= q.limit || bytes == 0 {
		return nil
	}
	return tooLargeError(fmt.Sprintf("its objects take more than %s of memory",
		resource.NewQuantity(q.limit, resource.BinarySI)))
}

// isExceeded can be true without an error from use: when a required kind has grown into an optional one's share.
func (q *memoryQuota) isExceeded() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	var total int64
	for _, used := range q.used {
		total += used
	}
	return total > q.limit
}

// About what an object, and an entry of one of its maps or lists, take besides their text.
const objectOverhead, entryOverhead = 1024, 64

// sizeOf estimates the memory that an object keeps, as if it shared no text. It is zero for nil.
func sizeOf(object model.Object) int64 {
	if object == nil {
		return 0
	}
	meta := object.Metadata()
	size := objectOverhead + textSize(meta.Name, string(meta.UID), meta.ResourceVersion)
	switch o := object.(type) {
	case *model.MachineSet:
		size += marksSize(o.LabelsAndTaints) + mapSize(o.Labels) +
			mapSize(o.Annotations) + len(o.ProviderSpec) + o.LooseSelector.Size()
	case *model.Machine:
		size += marksSize(o.LabelsAndTaints) + len(o.ProviderSpec) +
			textSize(o.Set, o.Node, o.Phase, o.ErrorReason, o.ErrorMessage, o.LaunchError)
		for _, owner := range o.OtherOwners {
			size += entryOverhead + owner.Size()
		}
		if o.Drain != nil {
			size += listSize(o.Drain.Hooks) + len(o.Drain.Message)
		}
	case *model.Node:
		size += marksSize(o.LabelsAndTaints) + listSize(o.Completions)
		for _, condition := range o.Conditions {
			size += entryOverhead + len(condition.Type) + len(condition.Status)
		}
	case *model.Autoscaler:
		size += mapSize(o.Labels) + len(o.Target)
	case *model.Rule:
		size += ruleSize(o)
	case *model.ClusterAPISet:
		size += len(o.Pool)
	case *undecodable:
		size += textSize(o.facts.Pool, o.facts.Set, o.facts.Why)
	}
	return int64(size)
}

func ruleSize(rule *model.Rule) int {
	spec := rule.Spec
	size := mapSize(spec.NodeSelector.MatchLabels) +
		textSize(spec.Taint.Key, spec.Taint.Value, string(spec.Taint.Effect), string(spec.EnforcementMode),
			string(spec.ConditionPolicy))
	for _, e := range spec.NodeSelector.MatchExpressions {
		size += entryOverhead + len(e.Key) + len(e.Operator) + listSize(e.Values)
	}
	for _, c := range spec.Conditions {
		size += entryOverhead + len(c.Type) + len(c.RequiredStatus) + len(c.DefaultStatus)
	}
	return size
}

func marksSize(marks model.LabelsAndTaints) int {
	size := mapSize(marks.MachineLabels) + mapSize(marks.NodeLabels)
	for _, taint := range marks.Taints {
		size += entryOverhead + textSize(taint.Key, taint.Value, string(taint.Effect))
	}
	return size
}

func mapSize(entries map[string]string) (size int) {
	for key, value := range entries {
		size += entryOverhead + len(key) + len(value)
	}
	return size
}

func listSize(texts []string) int { return len(texts)*entryOverhead + textSize(texts...) }

func textSize(texts ...string) (size int) {
	for _, text := range texts {
		size += len(text)
	}
	return size
}
