package azure

import (
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"poolkeeper.io/poolkeeper/pkg/provider/providerspec"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
)

const (
	fieldKey     = "osDisk.diskEncryptionSet"
	pathKey      = "osDisk.managedDisk.diskEncryptionSet"
	pathDiskType = "osDisk.managedDisk.storageAccountType"
)

func (g generator) Inheritance(string) []stated.Inheritance {
	return []stated.Inheritance{{From: g.Sources().Siblings, Values: append(stated.Secrets(), []stated.Inherited{
		{Path: pathKey, Rule: stated.Unanimous, Field: fieldKey},
		{Path: "securityProfile.encryptionAtHost"},
		{Path: "securityProfile.settings"},
		{Path: "osDisk.managedDisk.securityProfile"}, // A confidential VM needs both.
		{Path: "securityGroup"},
		{Path: "applicationSecurityGroups", Rule: stated.Shared},
		{Path: "tags", Rule: stated.Shared},
		{Path: pathDiskType, OwnOnly: true},
	}...)}}
}

// State leaves the network as it is when the pool stops naming it: a machine cannot be without one.
func (g generator) State(e *stated.Editor) {
	f := g.Fields
	// Azure ignores case in names.
	name := func(path, want string) {
		if want != "" && !strings.EqualFold(e.Get(path).Str, want) {
			stated.Set(e, path, want)
		}
	}
	name("vmSize", f.InstanceType)
	stated.Set(e, "osDisk.diskSizeGB", f.OSDisk.DiskSizeGB)
	stated.ValueOr(e, "osDisk.diskType", pathDiskType, f.OSDisk.DiskType, defaultDiskType)
	e.ProtectedField(fieldKey, pathKey, f.OSDisk.DiskEncryptionSet != nil,
		func() { name(pathKey+".id", g.encryptionSet(e.Get(pathKey+".id").Str)) })
	if f.VMNetworkingType != "" {
		stated.Set(e, "acceleratedNetworking", f.VMNetworkingType == accelerated)
	}
	name("vnet", f.VirtualNetwork)
	name("subnet", f.ComputeSubnet)
	inOwnGroup := e.Get("networkResourceGroup").Str == "" &&
		strings.EqualFold(e.Get("resourceGroup").Str, f.NetworkResourceGroupName)
	if f.VirtualNetwork != "" && !inOwnGroup {
		name("networkResourceGroup", f.NetworkResourceGroupName)
	}
	if f.OutboundType != "" && (f.OutboundType == userDefinedRouting) != (e.Get("publicLoadBalancer").Str == "") {
		stated.Set(e, "publicLoadBalancer", g.loadBalancer())
	}
}

func (g generator) Adjust(e *stated.Editor) {
	if e.IsNew() {
		return
	}
	image := pinnedImage(g.Fields)
	if e.Changed("vmSize") {
		if g.Fields.VMNetworkingType == "" {
			stated.Set(e, "acceleratedNetworking", g.staysAccelerated(e.Get("acceleratedNetworking").Bool()))
		}
		if source := g.ReplacementImage(e.Original, g.Fields.InstanceType); image == nil && source != nil {
			image = &source.Image
		}
	}
	if image == nil {
		return
	}
	if have, err := providerspec.Decode[spec](e.Original); err == nil &&
		!sameImage(have.Image, *image) && !g.PinGivesWay(e) {
		setImage(e, *image)
	}
}

func setImage(e *stated.Editor, image machinev1.Image) {
	stated.Set(e, "image.resourceID", image.ResourceID)
	stated.Set(e, "image.publisher", image.Publisher)
	stated.Set(e, "image.offer", image.Offer)
	stated.Set(e, "image.sku", image.SKU)
	stated.Set(e, "image.version", image.Version)
	stated.Set(e, "image.type", image.Type)
}
