package stages

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// maxRecordBytes leaves most of a set's room for annotations to others.
const maxRecordBytes = 32 << 10

// Effect is what a pool as it is would do to the sets that it has, and to its running Machines.
type Effect struct {
	Alters bool
	// Refused is true if a check stands in the way, and Unknown while a look-up is under way.
	Refused, Unknown bool
}

// edit is how a pool differs from what its sets have recorded.
type edit struct {
	// revision is the pool's once the edit is made.
	revision string
	// isChange is true if it has to wait for a turn. With undecided, that is so only until a look-up has ended.
	isChange, undecided bool
}

// Admit returns the scene that is to be planned. While a change waits, its pool is the one that the sets have recorded,
// with today's size and zones. So scaling, new zones and the repair of drift go on, and have none of the change.
// It asks for the effect only if the pool has been edited.
func Admit(scene model.Scene, permit Permit, effect func() Effect) model.Scene {
	if !permit.InForce || scene.Pool.DeletionTimestamp != nil {
		scene.Turn = model.Turn{}
		return scene
	}
	was, standing := recordOf(scene), StandingOf(scene.Pool.Status)
	intent := annotations.IntentOf(scene.Pool, scene.Cluster, scene.Now)
	is := annotations.RevisionRecord{Intent: &intent, Previous: was.Previous, Serial: was.Serial}
	if subnets := scene.Pool.Spec.Platform.Subnets(); len(subnets) > 0 {
		is.Subnets = annotations.Digest(strings.Join(slices.Sorted(slices.Values(subnets)), ","))
	}
	e := compare(scene, was, is, effect)
	is.Revision = e.revision

	proven := standing.Phase == Proven && standing.Revision == was.Revision
	inTurn := (was.Open && !proven) || standing.Phase.hasBegun()
	urgent := inTurn && (standing.Phase == Halted || model.ReportedIn(scene.Pool.Status).Ready == corev1.ConditionFalse)
	// A pool that is killed between its writes and its status has the first as its word; one that is refused,
	// the second.
	resumes := (inTurn && was.Open && !e.isChange) || (standing.Phase.hasBegun() && standing.isOf(e.revision))
	granted := permit.Granted == e.revision && (e.isChange || standing.Phase.Waits())
	free := permit.Wait == model.Wait{}

	turn := model.Turn{Revision: e.revision, Soak: permit.Soak, Paused: permit.Paused, Wait: permit.Wait}
	if e.undecided || (e.isChange && !free && !urgent && !resumes && !granted) {
		turn.Undecided = e.undecided
		return hold(scene, turn, was, permit, inTurn)
	}
	turn.Begun = !free && (resumes || granted || (urgent && e.isChange))
	is.Open, is.Urgent = turn.Begun, turn.Begun && ((urgent && e.isChange) || (was.Urgent && !e.isChange))
	turn.KeepsTemplates = permit.Paused && !is.Urgent && !e.isChange
	if turn.Begun {
		turn.Wait, scene.Pool = model.Wait{}, withSurge(scene.Pool, permit.MaxSurge)
	}
	turn.Record = encode(was, is, scene.Now)
	scene.Turn = turn
	return scene
}

// recordOf returns the newest record. The sets differ only if their writes were cut short.
func recordOf(scene model.Scene) (newest annotations.RevisionRecord) {
	for _, set := range scene.Owned() {
		if set.ClusterAPI || scene.HasOtherOwner(set) {
			continue
		}
		record := annotations.Decode[annotations.RevisionRecord](set.Annotations[annotations.Revision])
		if record.Revision != "" && record.Serial > newest.Serial {
			newest = record
		}
	}
	return newest
}

func compare(scene model.Scene, was, is annotations.RevisionRecord, effect func() Effect) edit {
	digest := is.Intent.Digest()
	sameIntent := strings.HasPrefix(was.Revision, digest)
	switch {
	case len(scene.Owned()) == 0:
		return edit{revision: digest}
	case sameIntent && was.Subnets == is.Subnets:
		return edit{revision: was.Revision}
	}

	e := effect()
	switch standing := StandingOf(scene.Pool.Status); {
	case sameIntent && (e.Alters || e.Refused): // A set is to move to another subnet.
		return edit{revision: digest + "." + is.Subnets, isChange: true}
	case sameIntent:
		return edit{revision: was.Revision, undecided: e.Unknown}
	case was.Revision != "":
		replaceBefore := is.Intent.Annotations[annotations.ReplaceBefore]
		requests := replaceBefore != "" &&
			(was.Intent == nil || was.Intent.Annotations[annotations.ReplaceBefore] != replaceBefore)
		return edit{revision: digest, isChange: e.Alters || e.Refused || e.Unknown || requests}
	default:
		// There is no record yet. A pool that was refused before there were stages is ill, but has no change.
		wasIll := (standing.Phase == Applied && standing.Revision == digest) ||
			(standing.Phase == "" && !IsEdited(scene.Pool))
		isChange := e.Alters || (e.Refused && !wasIll)
		return edit{revision: digest, isChange: isChange, undecided: e.Unknown && !isChange}
	}
}

// hold returns the scene of a pool whose change waits. Steps of its earlier turn that are under way still finish.
func hold(scene model.Scene, turn model.Turn, was annotations.RevisionRecord, permit Permit, inTurn bool) model.Scene {
	turn.Held, turn.Applied, turn.Reverts = true, was.Revision, was.Previous == turn.Revision
	turn.KeepsTemplates, turn.CreatesNothing = true, !turn.Undecided
	if was.Revision != "" {
		closed := was
		closed.Open, closed.Urgent = was.Open && inTurn, was.Urgent && inTurn
		turn.Record = encode(was, closed, scene.Now)
	}
	if was.Intent != nil {
		pool, cluster, err := was.Intent.Restore(scene.Pool, scene.Cluster)
		// The record is on the spoke, where anyone may have garbled it.
		if err == nil && strings.HasPrefix(was.Revision, annotations.IntentOf(pool, cluster, scene.Now).Digest()) {
			scene.Pool, scene.Cluster = pool, cluster
			turn.KeepsTemplates, turn.CreatesNothing = permit.Paused, false
		}
	}
	if inTurn {
		scene.Pool = withSurge(scene.Pool, permit.MaxSurge)
	}
	scene.Turn = turn
	return scene
}

func withSurge(p *hivev1.MachinePool, byDefault string) *hivev1.MachinePool {
	if _, own := p.Annotations[annotations.MaxSurge]; own || byDefault == "" {
		return p
	}
	p = p.DeepCopy()
	metav1.SetMetaDataAnnotation(&p.ObjectMeta, annotations.MaxSurge, byDefault)
	return p
}

// encode gives a record that says anything new a higher serial. That starts from the time,
// so as to outdo any record that a set has kept from an earlier policy.
func encode(was, is annotations.RevisionRecord, now time.Time) string {
	if is.Revision != was.Revision {
		is.Previous = was.Revision
	}
	if is.Revision != was.Revision || is.Subnets != was.Subnets || is.Open != was.Open || is.Urgent != was.Urgent {
		is.Serial = max(was.Serial+1, now.Unix())
	}
	if text := annotations.Encode(is); len(text) <= maxRecordBytes {
		return text
	}
	is.Intent = nil
	return annotations.Encode(is)
}
