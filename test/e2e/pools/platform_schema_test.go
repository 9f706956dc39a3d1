package pools_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/day0"
)

func poolWith(t *testing.T, name, platform string) *hivev1.MachinePool {
	t.Helper()
	p := unregistered().PoolOn(hivev1.MachinePoolPlatform{}, name, 1)
	require.NoError(t, json.Unmarshal([]byte(platform), &p.Spec.Platform))
	return p
}

func TestTheHubKnowsHivesRulesForEveryPlatform(t *testing.T) {
	w := newWorld(t)
	const nutanix = `{"nutanix":{"cpus":2,"coresPerSocket":1,"memoryMiB":8192,`
	for platform, refusal := range map[string]string{
		`{"azure":{"osDisk":{"diskSizeGB":128}}}`:                            "azure.type: Required",
		`{"azure":{"type":"a","osDisk":{"diskSizeGB":0}}}`:                   "azure.osDisk.diskSizeGB",
		`{"azure":{"type":"a","osDisk":{"diskSizeGB":1,"diskType":"Slow"}}}`: "azure.osDisk.diskType",
		`{"azure":{"type":"a","osDisk":{"diskSizeGB":1},"zones":[""]}}`:      "azure.zones[0]",
		`{"gcp":{"type":""}}`:                                        "gcp.type",
		`{"gcp":{"type":"a","osDisk":{"diskSizeGB":15}}}`:            "gcp.osDisk.diskSizeGB",
		`{"openstack":{"flavor":""}}`:                                "openstack.flavor",
		`{"openstack":{"flavor":"a","rootVolume":{"size":30}}}`:      "openstack.rootVolume.type",
		`{"ibmcloud":{"type":4}}`:                                    "ibmcloud.type",
		`{"nutanix":{"cpus":0,"coresPerSocket":1,"memoryMiB":8192}}`: "nutanix.cpus",
		nutanix + `"failureDomains":["a","a"]}}`:                     "Duplicate",
		nutanix + `"gpus":[{"type":"Name","deviceID":1}]}}`:          "set name",
		nutanix + `"dataDisks":[{"diskSize":"0"}]}}`:                 "must not be 0",
		nutanix + `"dataDisks":[{"diskSize":0}]}}`:                   "must not be 0",
	} {
		assert.ErrorContains(t, w.hub.Create(w.ctx, poolWith(t, "worker", platform), client.DryRunAll), refusal)
	}
	assert.NoError(t,
		w.hub.Create(w.ctx, poolWith(t, "worker", nutanix+`"dataDisks":[{"diskSize":"1Gi"}]}}`), client.DryRunAll))
}

func TestAPoolStoredWithoutAPlatformSchemaIsServedWholeAndCanBeEdited(t *testing.T) {
	w := newWorld(t)
	stored := []string{
		`{"azure":{"type":7,"osDisk":{"diskSizeGB":"128","diskType":"Premium_ZRS","cachingType":"None"}}}`,
		`{"gcp":{"zones":["us-east1-b"]}}`,
		`{"openstack":{"rootVolume":{"size":30,"zones":["a"]}}}`,
		`{"nutanix":{"cpus":0,"failureDomains":["a","a"],"dataDisks":[{"diskSize":"big",` +
			`"deviceProperties":{"bus":1}}],"gpus":[{"type":"Name"}]}}`,
	}
	crd := &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "machinepools.hive.openshift.io"},
	}
	require.NoError(t, w.hub.Get(w.ctx, client.ObjectKeyFromObject(crd), crd))
	shipped := crd.Spec.DeepCopy()
	install := func(change func(*apiextensionsv1.CustomResourceDefinition), admits bool) {
		require.NoError(t, tryEdit(w.ctx, w.hub, crd, change))
		lab.Eventually(t, func(c *assert.CollectT) {
			err := w.hub.Create(w.ctx, poolWith(t, "probe", stored[1]), client.DryRunAll)
			assert.Equal(c, admits, err == nil, err)
		})
	}
	upgrade := func() {
		install(func(crd *apiextensionsv1.CustomResourceDefinition) { crd.Spec = *shipped.DeepCopy() }, false)
	}
	t.Cleanup(upgrade)
	install(func(crd *apiextensionsv1.CustomResourceDefinition) {
		platforms := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["platform"].Properties
		for _, name := range []string{"azure", "gcp", "openstack", "nutanix"} {
			platforms[name] = apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
		}
	}, true)
	var pools []pool
	for i, platform := range stored {
		pools = append(pools, w.add(poolWith(t, fmt.Sprint("old", i), platform)))
	}

	upgrade()

	for i, p := range pools {
		served, err := json.Marshal(p.get(t).Spec.Platform)
		require.NoError(t, err)
		assert.JSONEq(t, stored[i], string(served))
	}
	pools[0].edit(replicas(2))
	pools[1].edit(replicas(2))
	// The API server cannot tell that an object with unknown fields is unchanged,
	// so it asks for those that are missing.
	assert.ErrorContains(t, pools[2].tryEdit(replicas(2)), "openstack.flavor: Required")
	pools[2].edit(replicas(2), overriding(),
		platform(day0.Platform("openstack", hivev1.OpenStackFields{Flavor: "m1.large"})))
}
