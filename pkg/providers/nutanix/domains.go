package nutanix

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/provider/providerspec"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// domains is one layout's view of the failure domains in the spoke's Infrastructure,
// which is read only if it is needed.
type domains struct {
	// read returns false while there is no answer, with an error if the last attempt failed.
	read func() ([]configv1.NutanixFailureDomain, bool, error)
	// unmatched is true once a set could not be located for lack of an answer.
	unmatched bool
}

// identifier spells one of Infrastructure's as a providerSpec does.
func identifier(from configv1.NutanixResourceIdentifier) machinev1.NutanixResourceIdentifier {
	return machinev1.NutanixResourceIdentifier{
		Type: machinev1.NutanixIdentifierType(strings.ToLower(string(from.Type))), UUID: from.UUID, Name: from.Name,
	}
}

func subnetsOf(domain configv1.NutanixFailureDomain) []machinev1.NutanixResourceIdentifier {
	var subnets []machinev1.NutanixResourceIdentifier
	for _, subnet := range domain.Subnets {
		subnets = append(subnets, identifier(subnet))
	}
	return subnets
}

// keyOf is equal for identifiers that are surely the same. Only Prism could equate a name with a UUID.
func keyOf(id machinev1.NutanixResourceIdentifier) string {
	switch id.Type {
	case machinev1.NutanixIdentifierUUID:
		return "uuid:" + strings.ToLower(ptr.Deref(id.UUID, ""))
	case machinev1.NutanixIdentifierName:
		return "name:" + ptr.Deref(id.Name, "")
	default:
		return ""
	}
}

func keysOf(ids []machinev1.NutanixResourceIdentifier) sets.Set[string] {
	return sets.New(order.Map(ids, keyOf)...)
}

// match finds the domains of the sets that name none. It implements zonal.Zones.Match.
func (d *domains) match(sets []*model.MachineSet, sites map[string]model.Site, listed []string) (unsure []string) {
	if len(listed) == 0 && len(sets) < 2 { // Its domain would make no difference.
		return nil
	}
	served := map[string]bool{}
	var unnamed []*model.MachineSet
	for _, set := range sets {
		if zone := sites[set.Name].Zone; zone == providerspec.NoZone {
			unnamed = append(unnamed, set)
		} else if set.Pool() != "" {
			served[zone] = true
		}
	}
	slices.SortStableFunc(unnamed, func(a, b *model.MachineSet) int {
		return order.TrueFirst(a.Annotations[annotations.FailureDomain] != "",
			b.Annotations[annotations.FailureDomain] != "")
	})
	for _, set := range unnamed {
		config, err := providerspec.Decode[spec](set.ProviderSpec)
		if err != nil {
			unsure = append(unsure, providerspec.NoZone)
			continue
		}
		suffix := " on " + keyOf(config.Cluster)
		name, recorded := strings.CutSuffix(set.Annotations[annotations.FailureDomain], suffix)
		elsewhere := false
		// A domain that the pool has dropped may share the set's element with one that it lists.
		if !recorded || name == "" || served[name] || (len(listed) > 0 && !slices.Contains(listed, name)) {
			name, elsewhere = d.find(config, listed, served)
		}
		site := sites[set.Name]
		site.Annotations = map[string]string{annotations.FailureDomain: ""}
		if name != "" {
			site.Zone, site.FoundBy, site.Annotations[annotations.FailureDomain] = name,
				"its Prism Element", name+suffix
			served[name] = true
		} else if !elsewhere {
			unsure = append(unsure, providerspec.NoZone)
		}
		sites[set.Name] = site
	}
	return unsure
}

// find returns a domain on the set's Prism Element that has no set yet. Without one,
// it tells whether the set is surely in none of the listed domains.
func (d *domains) find(config *spec, listed []string, served map[string]bool) (name string, elsewhere bool) {
	all, known, _ := d.read()
	if !known {
		d.unmatched = true
		return "", false
	}
	element := keyOf(config.Cluster)
	fits := slices.DeleteFunc(slices.Clone(all),
		func(domain configv1.NutanixFailureDomain) bool { return keyOf(identifier(domain.Cluster)) != element })
	if len(fits) > 1 {
		fits = slices.DeleteFunc(fits, func(domain configv1.NutanixFailureDomain) bool {
			return !keysOf(subnetsOf(domain)).Equal(keysOf(config.Subnets))
		})
	}
	// What is left is alike in all but name.
	slices.SortStableFunc(fits, func(a, b configv1.NutanixFailureDomain) int {
		return order.TrueFirst(slices.Contains(listed, a.Name), slices.Contains(listed, b.Name))
	})
	if i := slices.IndexFunc(fits,
		func(domain configv1.NutanixFailureDomain) bool { return !served[domain.Name] }); i >= 0 {
		return fits[i].Name, false
	}
	return "", !slices.ContainsFunc(all, func(domain configv1.NutanixFailureDomain) bool {
		other := identifier(domain.Cluster)
		return slices.Contains(listed, domain.Name) && (other.Type != config.Cluster.Type || keyOf(other) == element)
	})
}
