// Package vsphere works out which failure domain a pool's MachineSets are and should be in, and makes their
// providerSpecs. It needs no vCenter.
package vsphere

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// builder works out one Layout.
type builder struct {
	model.Scene

	domains []domain
	// wanted names the pool's domains, in order.
	wanted []string
}

// Layout lays out a pool on vSphere.
func Layout(scene model.Scene) model.Layout {
	s := &builder{Scene: scene, domains: domainsOf(scene), wanted: order.Distinct(scene.Pool.Spec.Platform.Zones())}
	layout := model.Layout{
		Locations: map[string]model.Location{}, Exclusive: len(s.wanted) > 0, Generator: s.generator(),
	}
	if len(s.domains) == 0 {
		layout.Problems = append(layout.Problems, problem.New(problem.GenerationFailed,
			"Neither the ClusterDeployment nor a master Machine says where in vSphere the cluster is.").
			Fix("Set the ClusterDeployment's spec.platform.vsphere.infrastructure."))
	}
	if !layout.Exclusive {
		s.wanted = order.Distinct(order.Map(s.domains, func(d domain) string { return d.name }))
	}

	for _, set := range scene.Spoke.Sets {
		if _, usual := s.indexOf(set.Name); set.Pool() == scene.Pool.Spec.Name || (usual && set.Pool() == "") {
			layout.Locations[set.Name] = model.Location{Site: s.locate(set), UsualName: usual}
		}
	}
	for i, name := range s.wanted {
		placement := model.Placement{
			Site: model.Site{Zone: name, FoundBy: "the ClusterDeployment"}, Name: s.freeName(i, layout),
		}
		if d, known := s.domain(name); !known {
			placement.Problem = problem.New(problem.GenerationFailed, "The cluster has no failure domain %s.", name).
				Fix("Correct the pool's zones.")
		} else if len(order.Keep(s.domains, func(other domain) bool { return other.holds(&d.workspace) })) > 1 {
			placement.Annotations = map[string]string{annotations.FailureDomain: name}
		}
		layout.Placements = append(layout.Placements, placement)
	}
	return layout
}

func (s *builder) generator() stated.Generator {
	generator := stated.Generator{Name: "vsphere", MachineRole: model.RoleWorker, Scene: s.Scene, Platform: s}
	generator.Patch = readPatch(s.Pool)
	if s.WorkerPool != nil && s.WorkerPool.Spec.Platform.VSphere != nil {
		workers := *s
		workers.Pool = s.WorkerPool
		generator.Workers = &workers
	}
	return generator
}

func (s *builder) domain(name string) (domain, bool) {
	i := slices.IndexFunc(s.domains, func(d domain) bool { return d.name == name })
	if i < 0 {
		return domain{}, false
	}
	return s.domains[i], true
}

// indexOf reads a usual name. One without an index, as installers wrote up to 4.12, counts as the first.
func (s *builder) indexOf(name string) (index int, usual bool) { return indexIn(name, s.NamePrefix()) }

func indexIn(name, prefix string) (index int, usual bool) {
	suffix, indexed := strings.CutPrefix(name, prefix+"-")
	if !indexed {
		return 0, name == prefix
	}
	index, err := strconv.Atoi(suffix)
	return index, err == nil && index >= 0 && strconv.Itoa(index) == suffix
}

// freeName is the name for a domain's new set. Reordering domains changes what an index means,
// so one that serves another of the pool's domains is passed over.
func (s *builder) freeName(index int, layout model.Layout) string {
	for ; ; index++ {
		name := s.NamePrefix() + "-" + strconv.Itoa(index)
		if layout.Locations[name].Zone == "" && !slices.ContainsFunc(layout.Placements, func(p model.Placement) bool {
			return p.Name == name && !s.isServed(p.Zone, layout)
		}) {
			return name
		}
	}
}

func (s *builder) isServed(zone string, layout model.Layout) bool {
	for name, location := range layout.Locations {
		if location.Zone == zone && !s.Spoke.Sets[name].Deleting {
			return true
		}
	}
	return false
}

// locate finds a set's domain. The zone is empty if no one domain fits.
func (s *builder) locate(set *model.MachineSet) model.Site {
	if len(s.domains) == 1 {
		return model.Site{Zone: s.domains[0].name, FoundBy: "the only failure domain"}
	}
	config := decode(set.ProviderSpec)
	if config == nil {
		return model.Site{}
	}
	w := config.Workspace
	candidates := order.Keep(s.domains, func(d domain) bool { return d.holds(w) })
	site, tied := model.Site{FoundBy: "workspace"}, len(candidates) > 1

	resourcePool, own := path.Clean(w.ResourcePool), s.Pool.Spec.Platform.VSphere.ResourcePool
	telling := own == "" || path.Clean(own) != resourcePool
	index, usual := s.indexOf(set.Name)
	for _, fits := range []func(domain) bool{
		func(d domain) bool { return d.workspace.VMGroup == w.VMGroup },
		// The resource pool may be one that the pool has since given up, so what was decided earlier comes first.
		func(d domain) bool { return d.name == set.Annotations[annotations.FailureDomain] },
		func(d domain) bool { return telling && d.workspace.ResourcePool == resourcePool },
		func(d domain) bool { return telling && strings.HasPrefix(resourcePool, d.topology.ComputeCluster+"/") },
		func(d domain) bool { return usual && index < len(s.wanted) && s.wanted[index] == d.name },
	} {
		if narrowed := order.Keep(candidates, fits); len(narrowed) > 0 {
			candidates = narrowed
		}
	}
	if len(candidates) != 1 {
		return model.Site{}
	}
	if site.Zone = candidates[0].name; tied {
		site.Annotations = map[string]string{annotations.FailureDomain: site.Zone}
	}
	return site
}
