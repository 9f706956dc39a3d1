package providers_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/providers"
)

func TestDescribeReadsEachPlatform(t *testing.T) {
	for want, spec := range map[providers.Description]model.ProviderSpec{
		{Zone: "a", Type: "m6i.large", Image: "ami-1", Spot: true}: `{"instanceType":"m6i.large",
			"ami":{"id":"ami-1"},"placement":{"availabilityZone":"a"},"spotMarketOptions":{}}`,
		{Type: "m6i.large"}: `{"instanceType":"m6i.large","spotMarketOptions":null}`,
		{Zone: "1", Type: "D4", Image: "p:o:s:v", Spot: true}: `{"vmSize":"D4","zone":"1","spotVMOptions":{},
			"image":{"resourceID":"","publisher":"p","offer":"o","sku":"s","version":"v"}}`,
		{Zone: "b", Type: "n2", Image: "rhcos", Spot: true}: `{"machineType":"n2","zone":"b","preemptible":true,
			"disks":[{"image":"data"},{"boot":true,"image":"rhcos"}]}`,
		{Zone: "c", Type: "bx2", Image: "rhcos"}: `{"profile":"bx2","zone":"c","image":"rhcos"}`,
		{Zone: "d", Type: "m1", Image: "rhcos"}: `{"flavor":"m1","availabilityZone":"d","image":"",
			"rootVolume":{"sourceUUID":"rhcos"}}`,
		{Type: "4cpu-16Gi", Image: "rhcos"}: `{"numCPUs":4,"memoryMiB":16384,"template":"rhcos"}`,
		{Zone: "e", Type: "8cpu-32Gi", Image: "rhcos"}: `{"vcpuSockets":4,"vcpusPerSocket":2,"memorySize":"32Gi",
			"image":{"type":"name","name":"rhcos"},"failureDomain":{"name":"e"}}`,
		{}: "",
	} {
		assert.Equal(t, want, providers.Describe(spec))
	}
}
