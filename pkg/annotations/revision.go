package annotations

import (
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	corev1 "k8s.io/api/core/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
)

const (
	// Revision holds a MachineSet's RevisionRecord, while changes are staged.
	Revision = Prefix + "revision"
	// Ledger holds the RolloutPolicy's LedgerRecord. It is no part of the status, which a backup may leave out.
	Ledger = "status." + Prefix + "ledger"
)

// RevisionRecord says which version of its pool a set follows. It is written in the same patch as the template,
// and is on the spoke so that a hub that is restored from a backup takes no change for drift.
type RevisionRecord struct {
	// Revision starts with the Intent's digest. Previous is the revision before.
	Revision string `json:"revision"`
	Previous string `json:"previous,omitempty"`
	// Subnets is a digest of those that the pool listed.
	Subnets string `json:"subnets,omitempty"`
	// Serial tells the newest among the records of a pool's sets.
	Serial int64 `json:"serial"`
	// Open is true until the revision's turn has ended. Urgent is true for one that a failing pool took at once.
	Open   bool `json:"open,omitempty"`
	Urgent bool `json:"urgent,omitempty"`
	// Intent is nil if it is too large to keep.
	Intent *Intent `json:"intent,omitempty"`
}

// Intent is the part of a pool that alters what its sets launch, or its running Machines.
type Intent struct {
	// Platform is spec.platform without its zones and subnets.
	Platform      json.RawMessage   `json:"platform"`
	ClusterTags   map[string]string `json:"clusterTags,omitempty"`
	Labels        map[string]string `json:"labels,omitempty"`
	MachineLabels map[string]string `json:"machineLabels,omitempty"`
	Taints        []corev1.Taint    `json:"taints,omitempty"`
	Annotations   map[string]string `json:"annotations,omitempty"`
}

func intentKeys() []string {
	return []string{Override, SyncMachines, Image, ExtraSecurityGroup, ReplaceBefore, SpecPatch}
}

// IntentOf has a pool's ReplaceBefore only once that has passed, for that is when it becomes a change.
func IntentOf(p *hivev1.MachinePool, cluster *hivev1.ClusterDeployment, now time.Time) Intent {
	platform, _ := json.Marshal(p.Spec.Platform) // It was decoded from JSON.
	intent := Intent{
		Platform: withPlaces(platform, nil), Annotations: map[string]string{},
		Labels: p.Spec.Labels, MachineLabels: p.Spec.MachineLabels, Taints: p.Spec.Taints,
	}
	if aws := cluster.Spec.Platform.AWS; aws != nil {
		intent.ClusterTags = aws.UserTags
	}
	for _, key := range intentKeys() {
		if value := p.Annotations[key]; value != "" {
			intent.Annotations[key] = value
		}
	}
	if at, err := time.Parse(time.RFC3339, p.Annotations[ReplaceBefore]); err == nil && now.Unix() < at.Unix() {
		delete(intent.Annotations, ReplaceBefore)
	}
	return intent
}

// withPlaces gives a spec.platform the zones and subnets of another.
func withPlaces(platform, from []byte) []byte {
	for name, fields := range gjson.ParseBytes(platform).ForEach {
		for _, field := range []string{"zones", "failureDomains", "subnets"} {
			// An error leaves nothing, which then cannot be decoded.
			path := name.Str + "." + field
			if places := gjson.GetBytes(from, path); places.Exists() {
				platform, _ = sjson.SetRawBytes(platform, path, []byte(places.Raw))
			} else if fields.Get(field).Exists() {
				platform, _ = sjson.DeleteBytes(platform, path)
			}
		}
	}
	return platform
}

// Digest names the maps apart, since an empty value counts in them.
func (i Intent) Digest() string {
	return Digest(fmt.Sprintf("%q %s %q %q %q %q %q",
		Values(i.Platform), gjson.GetBytes(i.Platform, "aws.userTags").Raw,
		i.ClusterTags, i.Labels, i.MachineLabels, Values(i.Taints), i.Annotations))
}

// Restore returns a pool and its cluster with this intent in place of their own. Size, zones and all else stay.
func (i Intent) Restore(
	p *hivev1.MachinePool, cluster *hivev1.ClusterDeployment,
) (*hivev1.MachinePool, *hivev1.ClusterDeployment, error) {
	places, _ := json.Marshal(p.Spec.Platform) // It was decoded from JSON.
	p, cluster = p.DeepCopy(), cluster.DeepCopy()
	p.Spec.Labels, p.Spec.MachineLabels, p.Spec.Taints = i.Labels, i.MachineLabels, i.Taints
	if aws := cluster.Spec.Platform.AWS; aws != nil {
		aws.UserTags = i.ClusterTags
	}
	kept := map[string]string{}
	maps.Copy(kept, p.Annotations)
	for _, key := range intentKeys() {
		if kept[key] = i.Annotations[key]; kept[key] == "" {
			delete(kept, key)
		}
	}
	p.Annotations, p.Spec.Platform = kept, hivev1.MachinePoolPlatform{}
	return p, cluster, json.Unmarshal(withPlaces(i.Platform, places), &p.Spec.Platform)
}

// LedgerRecord is what the stages remember. Every shard, and `poolkeeper rollout`, writes it under the policy's
// resourceVersion. The lists hold ChangeIDs, so that those of ten thousand pools fit an annotation.
type LedgerRecord struct {
	Turns []TurnRecord `json:"turns,omitempty"`
	// Abandoned changes were waiting when a pool gave up its own, and Resumed ones have been let go on all the same.
	Abandoned ChangeIDs `json:"abandoned,omitempty"`
	Resumed   ChangeIDs `json:"resumed,omitempty"`
	Approved  ChangeIDs `json:"approved,omitempty"`
	Skipped   ChangeIDs `json:"skipped,omitempty"`
}

// TurnRecord is one pool's turn.
type TurnRecord struct {
	// Pool is namespace/name. Revision is empty while the pool has been edited, and has yet to say what follows.
	Pool     string `json:"pool"`
	Revision string `json:"revision,omitempty"`
	// Since is when the turn began, or when the pool began to fail, in seconds since the epoch.
	Since   int64 `json:"since"`
	Failing bool  `json:"failing,omitempty"`
}
