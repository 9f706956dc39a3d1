package providers

import (
	"cmp"
	"fmt"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/resource"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// Description is a providerSpec in a few words, for people. What it does not say is empty.
type Description struct {
	Zone, Type, Image string
	Spot              bool
}

// Describe goes by the names of the fields, so that it also serves a pool that no platform accepts.
func Describe(spec model.ProviderSpec) Description {
	parsed := gjson.Parse(string(spec))
	first := func(paths ...string) string {
		for _, path := range paths {
			if text := parsed.Get(path).Str; text != "" {
				return text
			}
		}
		return ""
	}
	d := Description{
		Zone: first("placement.availabilityZone", "zone", "availabilityZone", "failureDomain.name"),
		Type: first("instanceType", "vmSize", "machineType", "flavor", "profile"),
		Image: first("ami.id", "ami.arn", "image.resourceID", "disks.#(boot==true).image", "rootVolume.sourceUUID",
			"image", "image.name", "image.uuid", "template"),
		Spot: parsed.Get("spotMarketOptions").IsObject() || parsed.Get("spotVMOptions").IsObject() ||
			parsed.Get("preemptible").Bool() || first("marketType", "provisioningModel") == "Spot",
	}
	if sku := first("image.sku"); sku != "" && d.Image == "" {
		d.Image = first("image.publisher") + ":" + first("image.offer") + ":" + sku + ":" + first("image.version")
	}
	cpus := cmp.Or(parsed.Get("numCPUs").Int(), parsed.Get("vcpuSockets").Int()*parsed.Get("vcpusPerSocket").Int())
	if cpus > 0 && d.Type == "" {
		memory := resource.NewQuantity(parsed.Get("memoryMiB").Int()<<20, resource.BinarySI)
		d.Type = fmt.Sprintf("%dcpu-%s", cpus, cmp.Or(first("memorySize"), memory.String()))
	}
	return d
}
