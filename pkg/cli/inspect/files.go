package inspect

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/cli/poolfile"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// AsApplied returns what applying the input would leave on the hub. Its error joins the faults of all manifests.
func (h *Hub) AsApplied(ctx context.Context, input poolfile.Input) (*Proposal, error) {
	p := &Proposal{hub: h, pools: h.objects("machinepools")}
	var poolsErr, clustersErr, policyErr error
	p.subjects, poolsErr = h.applyPools(ctx, p.pools, input.Pools)
	p.clusters, clustersErr = h.applyClusters(ctx, input.Clusters)
	p.policy, policyErr = input.Policy()
	return p, errors.Join(poolsErr, clustersErr, policyErr)
}

// applyPools merges one pool at a time, since a large one takes many times its size.
func (h *Hub) applyPools(ctx context.Context, pools objects, manifests []poolfile.Manifest) ([]Subject, error) {
	if len(manifests) == 0 {
		return nil, nil
	}
	var stored listing
	var reading errgroup.Group
	reading.Go(func() (err error) { // The hub answers while the manifests are checked.
		stored, err = pools.behind(ctx,
			order.Keep(manifests, func(m poolfile.Manifest) bool { return m.CheckName() == nil }))
		return err
	})
	schema, err := h.schema(ctx)
	if err != nil {
		return nil, cmp.Or(err, reading.Wait())
	}
	var found faults
	sound := found.passing(manifests, schema.Check)
	if err := reading.Wait(); err != nil {
		return nil, errors.Join(err, errors.Join(found...))
	}
	var subjects []Subject
	found.passing(sound, func(m poolfile.Manifest) error {
		applied, err := schema.Apply(m, stored[m.Key])
		subjects = append(subjects, Subject{Applied: applied, Source: m.Origin.File})
		return err
	})
	return subjects, errors.Join(found...)
}

func (h *Hub) applyClusters(
	ctx context.Context, manifests []poolfile.Manifest,
) (map[types.NamespacedName]poolfile.AppliedCluster, error) {
	var found faults
	sound := found.passing(manifests, poolfile.Manifest.CheckName)
	stored, err := h.objects("clusterdeployments").behind(ctx, sound)
	if err != nil {
		return nil, errors.Join(err, errors.Join(found...))
	}
	clusters := map[types.NamespacedName]poolfile.AppliedCluster{}
	found.passing(sound, func(m poolfile.Manifest) (err error) {
		clusters[m.Key], err = poolfile.ApplyCluster(m, stored[m.Key])
		return err
	})
	return clusters, errors.Join(found...)
}

// faults holds one error for each fault.
type faults []error

// passing returns the manifests in which a check finds no fault. It gives up after too many.
func (f *faults) passing(manifests []poolfile.Manifest, check func(poolfile.Manifest) error) []poolfile.Manifest {
	var sound []poolfile.Manifest
	for i := 0; i < len(manifests) && len(*f) < poolfile.MaxFaults; i++ {
		err := check(manifests[i])
		if joined, ok := err.(interface{ Unwrap() []error }); ok {
			*f = append(*f, joined.Unwrap()...)
		} else if err != nil {
			*f = append(*f, err)
		} else {
			sound = append(sound, manifests[i])
		}
	}
	return sound
}

func (h *Hub) schema(ctx context.Context) (*poolfile.Schema, error) {
	document, err := get(ctx, h.raw.Get().AbsPath(poolfile.SchemaPath))
	if err != nil {
		return nil, fmt.Errorf("reading the hub's schema at %s: %w", poolfile.SchemaPath, err)
	}
	if document == nil {
		return nil, errNoCRD()
	}
	schema, err := poolfile.ParseSchema(document)
	if err != nil {
		return nil, fmt.Errorf("the hub's schema at %s: %w", poolfile.SchemaPath, err)
	}
	return schema, nil
}
