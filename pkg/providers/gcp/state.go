package gcp

import (
	"cmp"
	"slices"
	"strconv"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/tidwall/gjson"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

const (
	fieldKey        = "osDisk.encryptionKey"
	pathSecureBoot  = "shieldedInstanceConfig.secureBoot"
	pathMaintenance = "onHostMaintenance"

	enabled, migrate, terminate = "Enabled", "Migrate", "Terminate"
)

func bootDiskPath(text model.ProviderSpec) string {
	return "disks." + strconv.Itoa(bootDiskIndex(text))
}

// bootDiskIndex finds the disk that says it boots, else the first.
func bootDiskIndex(text model.ProviderSpec) int {
	disks := gjson.Get(string(text), "disks").Array()
	return max(0, slices.IndexFunc(disks, func(disk gjson.Result) bool { return disk.Get("boot").Bool() }))
}

func (g generator) Inheritance(string) []stated.Inheritance {
	ofDisk := func(field string, value stated.Inherited) stated.Inherited {
		value.Path = "disks.0." + field
		value.Read = func(text model.ProviderSpec) gjson.Result {
			return gjson.Get(string(text), bootDiskPath(text)+"."+field)
		}
		return value
	}
	const on = `"` + enabled + `"`
	return []stated.Inheritance{{From: g.Sources().Siblings, Values: append(stated.Secrets(), []stated.Inherited{
		ofDisk("encryptionKey", stated.Inherited{Rule: stated.Unanimous, Field: fieldKey}),
		ofDisk("labels", stated.Inherited{Rule: stated.Shared}),
		ofDisk("type", stated.Inherited{OwnOnly: true}),
		ofDisk("sizeGb", stated.Inherited{OwnOnly: true}),
		{Path: pathSecureBoot, Safest: on},
		{Path: "shieldedInstanceConfig.virtualizedTrustedPlatformModule", Safest: on},
		{Path: "shieldedInstanceConfig.integrityMonitoring", Safest: on},
		{Path: "confidentialCompute", Safest: on},
		{Path: "tags", Rule: stated.Shared},
		{Path: "labels", Rule: stated.Shared},
		{Path: "resourceManagerTags", Rule: stated.Shared},
	}...)}}
}

// State leaves the network and the account as they are when the pool stops naming them: a machine needs both.
func (g generator) State(e *stated.Editor) {
	f := g.Fields
	stated.Set(e, "machineType", f.InstanceType)
	e.ProtectedValue("secureBoot", pathSecureBoot, f.SecureBoot, "Disabled")
	e.Optional(pathMaintenance, f.OnHostMaintenance != "", func() {
		have := e.Get(pathMaintenance).Str
		if cmp.Or(have, migrate) != f.OnHostMaintenance || (have == "" && mustTerminate(e.Spec())) {
			stated.Set(e, pathMaintenance, f.OnHostMaintenance)
		}
	}, func() {
		if !mustTerminate(e.Spec()) {
			e.Remove(pathMaintenance)
		}
	})
	// The cluster's firewall rules go by its own tag, so that is never the pool's to remove.
	tags := slices.DeleteFunc(order.Distinct(f.Tags), func(tag string) bool { return tag == g.workerTag() })
	stated.Strings("tags", "tags").State(e, tags)
	stated.List[hivev1.GCPUserTag]{
		Name: "userTags", Path: "resourceManagerTags",
		Key: func(tag hivev1.GCPUserTag) string { return tag.ParentID + "/" + tag.Key },
	}.State(e, order.Distinct(f.UserTags))

	const project = "networkInterfaces.0.projectID"
	if f.NetworkProjectID != "" && cmp.Or(e.Get(project).Str, e.Get("projectID").Str) != f.NetworkProjectID {
		stated.Set(e, project, f.NetworkProjectID)
	}
	if f.ServiceAccount != "" {
		if !e.Get("serviceAccounts.0").Exists() {
			stated.Set(e, "serviceAccounts.0.scopes", []string{scope})
		}
		stated.Set(e, "serviceAccounts.0.email", f.ServiceAccount)
	}
	// There is no boot image to go with a new disk, and the spoke admits no set without one.
	if disk := bootDiskPath(e.Spec()); e.Get(disk).IsObject() {
		g.stateDisk(e, disk)
	}
}

func (g generator) stateDisk(e *stated.Editor, disk string) {
	want, key := g.Fields.OSDisk, disk+".encryptionKey"
	stated.ValueOr(e, "osDisk.diskType", disk+".type", want.DiskType, defaultDiskType(g.Fields.InstanceType))
	stated.ValueOr(e, "osDisk.diskSizeGB", disk+".sizeGb", want.DiskSizeGB, defaultDiskGB)
	e.Protected(fieldKey, key, func() { stateKey(e, key, want.EncryptionKey) })
}

func stateKey(e *stated.Editor, key string, want hivev1.GCPEncryptionKey) {
	e.Optional(fieldKey, want != hivev1.GCPEncryptionKey{}, func() {
		kms := want.KMSKey
		stated.Set(e, key+".kmsKey.name", kms.Name)
		stated.Set(e, key+".kmsKey.keyRing", kms.KeyRing)
		stated.Set(e, key+".kmsKey.location", kms.Location)
		// The project is a part of the key's name, and the cluster's if it is left out.
		own := e.Get("projectID").Str
		if cmp.Or(e.Get(key+".kmsKey.projectID").Str, own) != cmp.Or(kms.ProjectID, own) {
			stated.Set(e, key+".kmsKey.projectID", kms.ProjectID)
		}
	}, func() { e.Remove(key) })
	stated.Value(e, fieldKey+".kmsKeyServiceAccount", key+".kmsKeyServiceAccount", want.KMSKeyServiceAccount)
}

func (g generator) Adjust(e *stated.Editor) {
	f, disk, image := g.Fields, bootDiskPath(e.Spec()), string(g.Pinned)
	if !e.Get(disk).IsObject() {
		return
	}
	if e.Changed("machineType") {
		if f.OSDisk.DiskType == "" && !surelyBoots(f.InstanceType, e.Get(disk+".type").Str) {
			stated.Set(e, disk+".type", defaultDiskType(f.InstanceType))
		}
		if f.OnHostMaintenance == "" && mustTerminate(e.Spec()) {
			stated.Set(e, pathMaintenance, terminate)
		}
		if source := g.ReplacementImage(e.Original, f.InstanceType); image == "" && source != nil {
			image = imageOf(source)
		}
	}
	if image != "" && !e.IsNew() && !g.PinGivesWay(e) {
		stated.Set(e, disk+".image", image)
	}
}

// mustTerminate tells whether an instance cannot migrate to another host.
func mustTerminate(text model.ProviderSpec) bool {
	have := gjson.Parse(string(text))
	confidential := have.Get("confidentialCompute").Str
	return !canMigrate(have.Get("machineType").Str) || have.Get("gpus.#").Int() > 0 ||
		(confidential != "" && confidential != string(machinev1.ConfidentialComputePolicyDisabled)) ||
		have.Get("preemptible").Bool() || have.Get("provisioningModel").Str == "Spot"
}
