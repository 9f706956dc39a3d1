package openstack

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

const volume = "rootVolume"

func (g generator) Inheritance(string) []stated.Inheritance {
	return []stated.Inheritance{{From: g.Sources().Siblings, Values: []stated.Inherited{
		{Path: "userDataSecret"},
		{Path: "cloudsSecret"},
		{Path: "cloudName"},
		{Path: "securityGroups", Rule: stated.Shared},
		{Path: "tags", Rule: stated.SharedToo},
		{Path: volume + ".diskSize", OwnOnly: true},
		{Path: volume + ".volumeType", OwnOnly: true},
	}}}
}

type securityGroup struct {
	UUID string `json:"uuid"`
}

func (g generator) State(e *stated.Editor) {
	stated.Set(e, "flavor", g.Fields.Flavor)
	want := cmp.Or(g.Fields.RootVolume, &hivev1.OpenStackRootVolume{})
	// A volume's type decides whether it is encrypted.
	e.Protected(volume, volume, func() {
		e.Optional(volume, g.Fields.RootVolume != nil, func() { stated.Set(e, volume+".diskSize", want.Size) }, func() {
			if e.Get(volume).IsObject() {
				stated.Set(e, "image", cmp.Or(e.Get(volume+".sourceUUID").Str, e.Get("image").Str))
				e.Delete(volume)
			}
		})
		stated.Value(e, volume+".type", volume+".volumeType", want.Type)
	})

	groups := order.Map(order.Distinct(g.Fields.AdditionalSecurityGroupIDs),
		func(id string) securityGroup { return securityGroup{UUID: id} })
	stated.List[securityGroup]{
		Name: "additionalSecurityGroupIDs", Path: "securityGroups", KeepsOne: true,
		Key: func(group securityGroup) string { return group.UUID },
	}.State(e, groups)
}

// Adjust moves the image to a volume that has just been added or put back: the spoke looks for it there.
func (generator) Adjust(e *stated.Editor) {
	if !e.Get(volume).IsObject() || !e.Changed(volume) || e.Get(volume+".sourceUUID").Str != "" {
		return
	}
	replaced := gjson.Get(string(e.Original), volume+".sourceUUID").Str
	stated.Set(e, volume+".sourceUUID", cmp.Or(e.Get("image").Str, replaced))
	e.Put("image", `""`)
	if _, zone, named := strings.Cut(e.Zone, "/"); named {
		stated.Set(e, volume+".availabilityZone", zone)
	}
}
