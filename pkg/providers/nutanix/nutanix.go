// Package nutanix makes and compares the providerSpecs of pools on Nutanix. It needs no Prism credentials:
// the failure domains come from the spoke's Infrastructure object.
package nutanix

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	"golang.org/x/time/rate"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/lookup"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/provider"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
	"poolkeeper.io/poolkeeper/pkg/provider/zonal"
)

const infrastructurePath = "/apis/config.openshift.io/v1/infrastructures/cluster"

type answer = []configv1.NutanixFailureDomain

// Infrastructures remembers the failure domains of each spoke.
type Infrastructures struct {
	readSpoke provider.SpokeReader
	cache     *lookup.Cache[string, answer]
}

// NewInfrastructures returns an empty cache.
func NewInfrastructures(readSpoke provider.SpokeReader) Infrastructures {
	return Infrastructures{readSpoke: readSpoke, cache: lookup.New[string, answer](lookup.Options{})}
}

// Close ends the reads that are under way.
func (i Infrastructures) Close() { i.cache.Close() }

func (i Infrastructures) reader(scene model.Scene, schedule *lookup.Schedule) *lookup.Reader[string, answer] {
	// A pool that lists other domains, or has lost a set, gets a new answer.
	subject := slices.Clone(scene.Pool.Spec.Platform.Zones())
	for _, set := range scene.Owned() {
		subject = append(subject, set.Name)
	}
	fresh := schedule.Freshness(subject, scene.Pool.CreationTimestamp.Time, time.Now())
	return i.cache.Reader(lookup.Source[string, answer]{
		Key: scene.Pool.ClusterKey().String() + "/" + scene.InfraID(),
		Fetch: func(ctx context.Context, _ *rate.Limiter, _ []string) map[string]lookup.Result[answer] {
			var infrastructure configv1.Infrastructure
			data, err := i.readSpoke(ctx, scene.Cluster, infrastructurePath)
			if err == nil {
				err = json.Unmarshal(data, &infrastructure)
			}
			listed := cmp.Or(infrastructure.Spec.PlatformSpec.Nutanix, &configv1.NutanixPlatformSpec{}).FailureDomains
			return map[string]lookup.Result[answer]{infrastructurePath: {Answer: listed, Err: err}}
		},
	}, fresh)
}

// Platform returns Nutanix's entry in the list of platforms.
func Platform(infrastructures Infrastructures) provider.Platform {
	platform := describe(nil)
	// While a set cannot be made, the Infrastructure is read more often, so that a domain that is added is noticed.
	platform.Layout, platform.Curable = infrastructures.layout, []problem.Reason{problem.GenerationFailed}
	return platform
}

func describe(known *domains) provider.Platform {
	return zonal.Entry(zonal.Platform[hivev1.NutanixFields, spec]{
		Field: "nutanix", ZonesField: "failureDomains",
		Raw: func(p hivev1.MachinePoolPlatform) (hivev1.RawFields, bool) {
			return cmp.Or(p.Nutanix, &hivev1.NutanixPool{}).Raw, p.Nutanix != nil
		},
		Hive: underHive,
		PatchRules: stated.PatchRules{Reserved: []string{
			"failureDomain", "cluster", "subnets", "vcpuSockets", "vcpusPerSocket", "memorySize", pathDisk,
			"bootType", "project", "categories", "gpus", "dataDisks",
		}},
		InCluster: func(c hivev1.ClusterPlatform) bool { return c.Nutanix != nil },
		Zones: func(model.Scene) zonal.Zones {
			return zonal.Zones{UnnumberedWithoutZone: true, Match: known.match}
		},
		Faults: faults,
		NewGenerator: func(scene zonal.Scene, fields *hivev1.NutanixFields) stated.Platform {
			return generator{Base: zonal.NewBase[spec](scene, fields, kind), domains: known}
		},
	})
}

// layout reads the Infrastructure only to make a set, or to place one that names no domain for the first time.
func (i Infrastructures) layout(
	ctx context.Context, scene model.Scene, schedule *lookup.Schedule,
) (model.Layout, lookup.Readers) {
	reader := i.reader(scene, schedule)
	known := &domains{read: func() (answer, bool, error) {
		listed, answered := reader.Require(infrastructurePath)
		return listed, answered, reader.Failure()
	}}
	layout, _ := describe(known).Layout(ctx, scene, schedule)
	if known.unmatched { // No set's share is known.
		layout = model.Layout{Doubt: true, Pending: reader.Failure() == nil}
		if !layout.Pending {
			layout.Problems = []*problem.Problem{unreadable(reader.Failure())}
		}
	}
	return layout, lookup.Readers{reader}
}
