package azure

import (
	"cmp"
	"regexp"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/provider/pin"
)

const noPurchasePlan = "NoPurchasePlan"

var (
	// The spoke puts its own subscription in front of an image's ID.
	imageID  = regexp.MustCompile(`(?i)^(?:/subscriptions/[^/]+)?(/resourceGroups/.+)$`)
	imageURN = regexp.MustCompile(`^([^:/]+):([^:]+):([^:]+):([^:]+)$`)
	// The letters after a size's core count are its features, and p is an Arm processor.
	sizeFeatures = regexp.MustCompile(`^(?:standard|basic)_[a-z]+\d+(?:-\d+)?([a-z]*)`)
	armImage     = regexp.MustCompile(`aarch64|arm64|:[^:]*[-_]arm:[^:]*$`)
	// OpenShift's own marketplace images say so only when they are for Arm.
	x86Image = regexp.MustCompile(`x86[-_]64|amd64|^azureopenshift:aro4:(aro_\d+|\d+-v2):`)
)

// pinnedImage returns nil if the pool pins none, or spells it in no known way.
func pinnedImage(f *hivev1.AzureFields) *machinev1.Image {
	if id := imageID.FindStringSubmatch(f.OSImageID); id != nil {
		return &machinev1.Image{ResourceID: id[1]}
	}
	if urn := imageURN.FindStringSubmatch(f.OSImageID); urn != nil {
		return &machinev1.Image{Publisher: urn[1], Offer: urn[2], SKU: urn[3], Version: urn[4],
			Type: machinev1.AzureImageTypeMarketplaceNoPlan}
	}
	from := f.OSImage
	if f.OSImageID != "" || from == nil || from.Publisher == "" {
		return nil
	}
	image := &machinev1.Image{
		Publisher: from.Publisher, Offer: from.Offer, SKU: from.SKU, Version: from.Version,
		Type: machinev1.AzureImageTypeMarketplaceWithPlan,
	}
	if from.Plan == noPurchasePlan {
		image.Type = machinev1.AzureImageTypeMarketplaceNoPlan
	}
	return image
}

func pinned(_ *hivev1.MachinePool, f *hivev1.AzureFields) pin.Image {
	return pin.Image(imageName(*cmp.Or(pinnedImage(f), &machinev1.Image{})))
}

// imageName is in lower case, because Azure ignores case.
func imageName(image machinev1.Image) string {
	var urn string
	if image.Publisher != "" {
		urn = strings.Join([]string{image.Publisher, image.Offer, image.SKU, image.Version}, ":")
	}
	return strings.ToLower(cmp.Or(image.ResourceID, urn))
}

func sameImage(a, b machinev1.Image) bool {
	const withPlan = machinev1.AzureImageTypeMarketplaceWithPlan
	return imageName(a) == imageName(b) && (a.Type == withPlan) == (b.Type == withPlan)
}

func architectureOfSize(size string) string {
	switch match := sizeFeatures.FindStringSubmatch(strings.ToLower(size)); {
	case match == nil:
		return ""
	case strings.Contains(match[1], "p"):
		return model.ARM64
	default:
		return model.AMD64
	}
}

func architectureOfImage(name string) string {
	// The names of the resource group and the gallery say nothing of one image.
	if _, own, isID := strings.Cut(name, "/images/"); isID {
		name = own[strings.LastIndex(own, "/images/")+1:]
	}
	switch {
	case armImage.MatchString(name):
		return model.ARM64
	case x86Image.MatchString(name):
		return model.AMD64
	default:
		return ""
	}
}
