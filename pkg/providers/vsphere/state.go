package vsphere

import (
	"fmt"
	"path"
	"slices"

	"github.com/tidwall/gjson"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

const pathResourcePool, pathTags = "workspace.resourcePool", "tagIDs"

// Inheritance implements stated.Platform. A folder, a resource pool and a network exist in one domain only.
func (s *builder) Inheritance(zone string) []stated.Inheritance {
	own, workers := s.setsOf(s.Pool.Spec.Name), s.setsOf(model.RoleWorker)
	inDomain := func(set *model.MachineSet) bool { return s.locate(set).Zone == zone }
	return []stated.Inheritance{
		{
			From:   stated.OwnElseWorkers(own, workers),
			Values: append(stated.Secrets(), stated.Inherited{Path: pathTags, Rule: stated.SharedToo}),
		},
		{
			From: stated.OwnElseWorkers(order.Keep(own, inDomain), order.Keep(workers, inDomain)),
			Values: []stated.Inherited{
				{Path: "workspace.folder"}, {Path: pathResourcePool}, {Path: "network", Read: sharableNetwork},
			},
		},
	}
}

// sharableNetwork is empty if a device has addresses of its own, which no second machine may have.
func sharableNetwork(spec model.ProviderSpec) gjson.Result {
	network := gjson.Get(string(spec), "network")
	if len(network.Get("devices.#.ipAddrs|@flatten").Array()) > 0 {
		return gjson.Result{}
	}
	return network
}

// setsOf returns a pool's readable Linux sets, or those that it would adopt.
func (s *builder) setsOf(name string) []*model.MachineSet {
	isUsual := func(set *model.MachineSet) bool {
		_, usual := indexIn(set.Name, s.InfraID()+"-"+name)
		return usual || s.InStatus(set)
	}
	return stated.Originals(model.Select(s.Spoke.Sets, func(set *model.MachineSet) bool {
		_, usual := indexIn(set.Name, s.InfraID()+"-"+name)
		return (set.Pool() == name || (set.Pool() == "" && usual)) &&
			set.IsLinuxWorker() && decode(set.ProviderSpec) != nil
	}), isUsual)
}

type dataDisk struct {
	Name    string `json:"name"`
	SizeGiB int32  `json:"sizeGiB"`
}

// State implements stated.Platform.
func (s *builder) State(e *stated.Editor) {
	want := s.Pool.Spec.Platform.VSphere
	stated.Set(e, "numCPUs", want.CPUs)
	stated.Set(e, "numCoresPerSocket", want.CoresPerSocket)
	stated.Set(e, "memoryMiB", want.MemoryMB)
	stated.Set(e, "diskGiB", want.OSDisk.DiskSizeGB)
	stated.Strings(pathTags, pathTags).State(e, order.Distinct(want.TagIDs))

	setResourcePool := func(to string) {
		if to != "" && path.Clean(e.Get(pathResourcePool).Str) != path.Clean(to) {
			stated.Set(e, pathResourcePool, path.Clean(to))
		}
	}
	d, _ := s.domain(e.Zone)
	e.Protected("resourcePool", pathResourcePool, func() {
		e.Optional("resourcePool", want.ResourcePool != "",
			func() { setResourcePool(want.ResourcePool) },
			func() { setResourcePool(d.workspace.ResourcePool) })
	})

	disks := order.Map(want.DataDisks,
		func(disk hivev1.VSphereDataDisk) dataDisk { return dataDisk{Name: disk.Name, SizeGiB: disk.SizeGiB} })
	stated.List[dataDisk]{Name: "dataDisks", Path: "dataDisks", Key: func(disk dataDisk) string {
		return disk.Name
	}}.State(e, disks)
	for i, have := range e.Get("dataDisks").Array() {
		name := have.Get("name").Str
		var mode string
		if w := slices.IndexFunc(disks, func(disk dataDisk) bool { return disk.Name == name }); w >= 0 {
			mode = want.DataDisks[w].ProvisioningMode
		}
		stated.Value(e, "dataDisks["+name+"].provisioningMode", fmt.Sprintf("dataDisks.%d.provisioningMode", i), mode)
	}
}

// Adjust implements stated.Platform. It takes from a new set the tags that its siblings have from their own domains.
func (s *builder) Adjust(e *stated.Editor) {
	if !e.IsNew() {
		return
	}
	own, _ := s.domain(e.Zone)
	wanted := slices.Concat(own.topology.TagIDs, s.Pool.Spec.Platform.VSphere.TagIDs)
	var tags []string
	for _, tag := range e.Get(pathTags).Array() {
		ofDomain := slices.ContainsFunc(s.domains,
			func(d domain) bool { return slices.Contains(d.topology.TagIDs, tag.Str) })
		if !ofDomain || slices.Contains(wanted, tag.Str) {
			tags = append(tags, tag.Str)
		}
	}
	stated.Set(e, pathTags, tags)
}
