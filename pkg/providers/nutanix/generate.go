package nutanix

import (
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/provider/providerspec"
	"poolkeeper.io/poolkeeper/pkg/provider/zonal"
)

const kind = "NutanixMachineProviderConfig"

type spec = machinev1.NutanixMachineProviderConfig

type generator struct {
	zonal.Base[hivev1.NutanixFields, spec]
	domains *domains
}

func (g generator) Skeleton(at model.Placement) (model.ProviderSpec, error) {
	made := &spec{
		TypeMeta:          metav1.TypeMeta{APIVersion: machinev1.GroupVersion.String(), Kind: kind},
		UserDataSecret:    &corev1.LocalObjectReference{Name: zonal.UserDataSecret},
		CredentialsSecret: &corev1.LocalObjectReference{Name: "nutanix-credentials"},
	}
	made.Image = identifierOf(hivev1.NutanixIdentifier{Type: "name", Name: g.InfraID() + "-rhcos"})
	if with := g.Sources().All().Where(func(s *spec) bool { return s.Image.Type != "" }); len(with) > 0 {
		made.Image = with[0].Image
	}

	if at.Zone == providerspec.NoZone {
		placed := g.Sources().All().Where(func(s *spec) bool { return s.Cluster.Type != "" && len(s.Subnets) > 0 })
		if len(placed) == 0 {
			return "", zonal.Unknown(at.Zone, "a Prism Element and its subnets",
				"Set spec.platform.nutanix.failureDomains.")
		}
		made.Cluster, made.Subnets = placed[0].Cluster, placed[0].Subnets
		return model.Encode(made)
	}
	made.FailureDomain = &machinev1.NutanixFailureDomainReference{Name: at.Zone}
	if domain, _ := g.domain(at.Zone); domain != nil { // Preflight holds the set back if there is none.
		made.Cluster, made.Subnets = identifier(domain.Cluster), subnetsOf(*domain)
	}
	return model.Encode(made)
}

// domain returns one of the spoke's failure domains, or else why no set can be made in it just now.
func (g generator) domain(name string) (*configv1.NutanixFailureDomain, model.Preflight) {
	all, known, err := g.domains.read()
	switch i := slices.IndexFunc(all, func(domain configv1.NutanixFailureDomain) bool { return domain.Name == name }); {
	case err != nil:
		return nil, model.Preflight{Problem: unreadable(err)}
	case !known:
		return nil, model.Preflight{Pending: true}
	case i < 0:
		return nil, model.Preflight{Problem: problem.New(problem.GenerationFailed,
			"The cluster's Infrastructure has no failure domain %s.", name).
			Fix("Correct spec.platform.nutanix.failureDomains, or add the domain to the Infrastructure. " +
				"The ClusterDeployment's list is not used.")}
	default:
		return &all[i], model.Preflight{}
	}
}

func unreadable(err error) *problem.Problem {
	return problem.New(problem.GenerationFailed, "The cluster's failure domains cannot be read: %v.", err).
		Fix("Check that its kubeconfig may get the Infrastructure named cluster.")
}

func (g generator) Preflight(at model.Placement, current, _ model.ProviderSpec) model.Preflight {
	if current != "" || at.Zone == providerspec.NoZone {
		return model.Preflight{}
	}
	_, verdict := g.domain(at.Zone)
	return verdict
}

// Traits counts the GPUs as a part of the size.
func (generator) Traits(text model.ProviderSpec) model.Traits {
	have, err := providerspec.Decode[spec](text)
	if err != nil {
		return model.Traits{}
	}
	size := fmt.Sprint(have.VCPUSockets*have.VCPUsPerSocket, have.MemorySize.Value(), len(have.GPUs))
	return model.Traits{Size: size, Image: keyOf(have.Image), Architecture: model.AMD64}
}
