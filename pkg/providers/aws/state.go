package aws

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/tidwall/gjson"
	"k8s.io/utils/ptr"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// The names of the pool's fields that a new pool inherits even from a worker pool that states them.
const (
	fieldKey  = "rootVolume.kmsKeyARN"
	fieldIMDS = "metadataService.authentication"
)

const pathIMDS = "metadataServiceOptions.authentication"

// State implements stated.Platform.
func (g *generator) State(e *stated.Editor) {
	stated.Set(e, "instanceType", g.spec.InstanceType)
	var authentication string
	if g.spec.MetadataService != nil {
		authentication = g.spec.MetadataService.Authentication
	}
	e.ProtectedValue(fieldIMDS, pathIMDS, authentication, "")
	stateRootVolume(e, g.spec.RootVolume)
	g.stateSpot(e)
	g.stateTags(e)
	g.stateSecurityGroups(e)
	g.stateExtraGroup(e)
}

// Adjust implements stated.Platform.
func (g *generator) Adjust(e *stated.Editor) {
	adjustRootVolume(e, g.spec.RootVolume)
	if e.IsNew() {
		return
	}
	if image := g.wantedImage(e.Original, e.Zone, e.Edited()); image != "" && image != e.Get("ami.id").Str {
		stated.Set(e, "ami", machinev1.AWSResourceReference{ID: &image})
	}
}

// wantedImage is empty if a providerSpec may keep the image that it has. It never leads to a call.
func (g *generator) wantedImage(spec model.ProviderSpec, zone string, differsOtherwise bool) string {
	have, pinned := g.config(spec), g.pinnedImage()
	if (pinned != "" && pinned == imageOf(have)) || (pinned == "" && have.InstanceType == g.spec.InstanceType) {
		return ""
	}
	set := g.setWith(spec, zone)
	if set == nil || !annotations.IsTrue(g.Pool.Annotations[annotations.Override]) {
		return pinned
	}
	if pinned == "" {
		return (&checker{generator: g, passive: true}).chooseImage(have).value
	}
	moves := g.wantedSubnets[zone] != "" && g.wantedSubnets[zone] != g.locations[set.Name].Subnet
	if g.pin().Exhausted(set) && (differsOtherwise || moves) {
		return "" // Preflight would refuse the image, and the rest with it.
	}
	return pinned
}

func (g *generator) stateSpot(e *stated.Editor) {
	const options, market = "spotMarketOptions", "marketType"
	want := g.spec.SpotMarketOptions
	var price string
	if want != nil {
		price = ptr.Deref(want.MaxPrice, "")
	}
	byMarket := e.Get(market).Str == string(machinev1.MarketTypeSpot)
	e.Optional(options, want != nil, func() {
		if !byMarket && !e.Get(options).IsObject() {
			e.Put(options, "{}")
			// The spoke refuses these beside spot.
			e.Remove(market)
			e.Remove("capacityReservationId")
		}
	}, func() {
		if e.Get(options).IsObject() {
			e.Delete(options)
		}
		if byMarket {
			e.Delete(market)
		}
	})
	stated.Value(e, options+".maxPrice", options+".maxPrice", price)
}

func (g *generator) clusterTag() string { return "kubernetes.io/cluster/" + g.InfraID() }

func (g *generator) userTags() map[string]string {
	tags := map[string]string{}
	maps.Copy(tags, g.Cluster.Spec.Platform.AWS.UserTags)
	maps.Copy(tags, g.spec.UserTags)
	return tags
}

func (g *generator) stateTags(e *stated.Editor) {
	var tags []machinev1.TagSpecification
	user := g.userTags()
	for _, name := range slices.Sorted(maps.Keys(user)) {
		tags = append(tags, machinev1.TagSpecification{Name: name, Value: user[name]})
	}
	stated.List[machinev1.TagSpecification]{
		Name: "userTags", Path: "tags", Key: func(tag machinev1.TagSpecification) string { return tag.Name },
	}.State(e, tags)
}

type securityGroup = machinev1.AWSResourceReference

func (g *generator) stateSecurityGroups(e *stated.Editor) {
	groups := order.Map(order.Sorted(g.spec.AdditionalSecurityGroupIDs),
		func(id string) securityGroup { return securityGroup{ID: &id} })
	stated.List[securityGroup]{
		Name: "additionalSecurityGroupIDs", Path: "securityGroups", KeepsOne: true,
		Key:  func(group securityGroup) string { return ptr.Deref(group.ID, "") },
		Same: func(_, _ securityGroup) bool { return true },
	}.State(e, groups)
}

// stateExtraGroup handles Hive's annotation. Hive adds that name to each filter for one of the cluster's own groups.
func (g *generator) stateExtraGroup(e *stated.Editor) {
	const prefix = "extra-worker-security-group="
	names := []string{g.extraGroup}
	for _, earlier := range e.Earlier() {
		if name, ok := strings.CutPrefix(earlier, prefix); ok && name != g.extraGroup {
			names = append(names, name)
		}
	}
	for _, name := range names {
		e.Optional(prefix+name, name != "" && name == g.extraGroup, func() {
			if !hasNamedGroup(e.Spec(), name) {
				filters := []machinev1.Filter{subnet.NameFilter(name), {Name: "vpc-id", Values: []string{g.vpc}}}
				stated.Set(e, "securityGroups."+cmp.Or(e.Get("securityGroups.#").Raw, "0"),
					securityGroup{Filters: filters})
			}
		}, func() { removeNamedGroup(e, name) })
	}
}

// groupNames is the path, within a security group, of the names that its filter matches.
const groupNames = `filters.#(name=="` + subnet.NameTag + `").values`

func hasNamedGroup(spec model.ProviderSpec, name string) bool {
	return slices.ContainsFunc(gjson.Get(string(spec), "securityGroups").Array(), func(group gjson.Result) bool {
		return slices.ContainsFunc(group.Get(groupNames).Array(), isName(name))
	})
}

func isName(name string) func(gjson.Result) bool {
	escaped := subnet.NameFilter(name).Values[0]
	return func(value gjson.Result) bool { return value.Str == escaped }
}

func removeNamedGroup(e *stated.Editor, name string) {
	for i, group := range slices.Backward(e.Get("securityGroups").Array()) {
		names := group.Get(groupNames).Array()
		filter := slices.IndexFunc(group.Get("filters").Array(),
			func(f gjson.Result) bool { return f.Get("name").Str == subnet.NameTag })
		switch n := slices.IndexFunc(names, isName(name)); {
		case n < 0:
		case len(names) > 1:
			e.Delete(fmt.Sprintf("securityGroups.%d.filters.%d.values.%d", i, filter, n))
		case e.Get("securityGroups.#").Int() > 1: // Without any, EC2 would give the VPC's default group.
			e.Delete(fmt.Sprintf("securityGroups.%d", i))
		}
	}
}
