package aws_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// field returns the JSON of one top-level field in a set's providerSpec.
func (w *cluster) field(zone, name string) string {
	fields, err := model.Decode[map[string]json.RawMessage](w.set(zone).ProviderSpec)
	require.NoError(w.t, err)
	if value, present := (*fields)[name]; present {
		return string(value)
	}
	return "null"
}

func TestNewSetFollowsHivesConventions(t *testing.T) {
	w := newCluster(t)
	w.Pool.Name, w.Pool.Spec.Name, w.spec.Zones = "demo-infra", "infra", []string{b}

	w.pass()

	const name, m = "demo-x1-infra-us-east-1b", "machine.openshift.io/cluster-api-"
	set := w.Spoke.Sets[name]
	require.NotNil(t, set)
	assert.Equal(t, map[string]string{
		m + "cluster": infra, "hive.openshift.io/machine-pool": "infra", "hive.openshift.io/managed": "true",
		"hive.openshift.io/subnet-id": private(b),
	}, set.Labels)
	assert.Equal(t, map[string]string{
		m + "cluster": infra, m + "machineset": name, m + "machine-role": "infra", m + "machine-type": "infra",
	},
		set.MachineLabels)
	defaulted := model.Fields{
		"metadata": nil, "deviceIndex": nil, "capacityReservationId": nil, "metadataServiceOptions": nil,
	}
	assert.JSONEq(t, `{
		"apiVersion": "machine.openshift.io/v1beta1", "kind": "AWSMachineProviderConfig", "instanceType": "m6i.xlarge",
		"ami": {"id": "ami-master"}, "iamInstanceProfile": {"id": "demo-x1-worker-profile"},
		"placement": {"region": "us-east-1", "availabilityZone": "us-east-1b"},
			 "subnet": {"id": "subnet-private-us-east-1b"},
		"blockDevices": [{"ebs": {"volumeType": "gp3", "volumeSize": 120, "iops": 0, "encrypted": true,
			 "kmsKey": {"arn": ""}}}],
		"securityGroups": [
			{"filters": [{"name": "tag:Name", "values": ["demo-x1-node"]}]},
			{"filters": [{"name": "tag:Name", "values": ["demo-x1-lb"]}]},
			{"filters": [{"name": "tag:Name", "values": ["demo-x1-worker-sg"]}]}],
		"tags": [{"name": "kubernetes.io/cluster/demo-x1", "value": "owned"}],
		"userDataSecret": {"name": "worker-user-data"}, "credentialsSecret": {"name": "aws-cloud-credentials"}
	}`, string(w.edited(set.ProviderSpec, defaulted)))
}

func TestNewSetTakesOnlyImageAndProfileFromHandMadeSets(t *testing.T) {
	w := newCluster(t)
	w.spec.Zones = []string{b}
	w.AddSet("spot-workers", 1, w.edited(installed(a, byID(private(a))), model.Fields{
		"spotMarketOptions": model.Fields{}, "tags": []model.Fields{{"name": "team", "value": "theirs"}},
		"securityGroups": []model.Fields{{"id": "sg-theirs"}},
	}))
	for _, name := range []string{"arm-1", "arm-2"} {
		w.AddSet(name, 1, w.edited(installed(a, byID(private(a))),
			model.Fields{"instanceType": "m7g.large", "ami": model.Fields{"id": "ami-arm"}}))
	}

	w.pass()

	assert.JSONEq(t, `{"id":"ami-worker"}`, w.field(b, "ami"))
	assert.JSONEq(t, `{"id":"own-profile"}`, w.field(b, "iamInstanceProfile"))
	assert.Nil(t, w.config(b).SpotMarketOptions)
	assert.NotContains(t, w.set(b).ProviderSpec, "theirs")
}

func TestPoolOfAnotherArchitectureKeepsItsOwnImage(t *testing.T) {
	w := newInstalled(t)
	w.spec.InstanceType = "m7g.large"
	w.set(a).ProviderSpec = w.edited(w.set(a).
		ProviderSpec, model.Fields{"instanceType": "m7g.large", "ami": model.Fields{"id": "ami-arm"}})
	delete(w.Spoke.Sets, prefix+c)
	w.pass()
	assert.JSONEq(t, `{"id":"ami-arm"}`, w.field(c, "ami"))
}

func TestWhatCannotBeGenerated(t *testing.T) {
	for mention, arrange := range map[string]func(w *cluster){
		"amiID": func(w *cluster) { w.Spoke.Machines = nil },
		"kubernetes.io/cluster/demo-x1": func(w *cluster) {
			w.spec.UserTags = map[string]string{"kubernetes.io/cluster/demo-x1": "shared"}
		},
	} {
		w := newCluster(t)
		w.spec.Zones = []string{a}
		arrange(w)
		assert.Empty(t, w.pass().Changes)
		assert.Equal(t, "False/MachineSetGenerationFailed", w.Condition(model.MachineSetsGenerated))
		assert.Contains(t, w.Message(model.MachineSetsGenerated), mention)
	}
}

// Each field is tried on a new set in zone b, and on an existing one in zone a without and with the override.
func TestEveryPoolField(t *testing.T) {
	const workerGroup = `{"filters":[{"name":"tag:Name","values":["demo-x1-worker-sg"]}]}`
	for name, tc := range map[string]struct {
		edit        func(w *cluster)
		field, want string
	}{
		"type": {
			edit: func(w *cluster) { w.spec.InstanceType = "c6i.large" }, field: "instanceType", want: `"c6i.large"`,
		},
		"rootVolume": {
			edit: func(w *cluster) {
				w.spec.RootVolume = hivev1.AWSRootVolume{Type: "io2", Size: 300, IOPS: 4000, KMSKeyARN: "arn:key"}
			},
			field: "blockDevices",
			want: `[{"ebs":{"volumeType":"io2","volumeSize":300,"iops":4000,"encrypted":true,` +
				`"kmsKey":{"arn":"arn:key"}}}]`,
		},
		"spot": {edit: func(w *cluster) {
			w.spec.SpotMarketOptions = &hivev1.AWSSpotMarketOptions{}
		}, field: "spotMarketOptions", want: `{}`},
		"spot price": {
			edit:  func(w *cluster) { w.spec.SpotMarketOptions = &hivev1.AWSSpotMarketOptions{MaxPrice: new("0.25")} },
			field: "spotMarketOptions", want: `{"maxPrice":"0.25"}`,
		},
		"metadataService": {
			edit:  func(w *cluster) { w.spec.MetadataService = &hivev1.AWSMetadataService{Authentication: "Required"} },
			field: "metadataServiceOptions", want: `{"authentication":"Required"}`,
		},
		"userTags": {
			edit: func(w *cluster) {
				w.Cluster.Spec.Platform.AWS.UserTags = map[string]string{"team": "cluster", "site": "east"}
				w.spec.UserTags = map[string]string{"team": "pool", "app": "web"}
			},
			field: "tags", want: `[{"name":"kubernetes.io/cluster/demo-x1","value":"owned"},` +
				`{"name":"app","value":"web"},{"name":"site","value":"east"},{"name":"team","value":"pool"}]`,
		},
		"additionalSecurityGroupIDs": {
			edit:  func(w *cluster) { w.spec.AdditionalSecurityGroupIDs = []string{"sg-2", "sg-1"} },
			field: "securityGroups",
			want:  `[` + workerGroup + `,{"id":"sg-1"},{"id":"sg-2"}]`,
		},
		"extra-worker-security-group": {
			edit:  func(w *cluster) { w.Pool.Annotations["hive.openshift.io/extra-worker-security-group"] = "db" },
			field: "securityGroups", want: `[` + workerGroup +
				`,{"filters":[{"name":"tag:Name","values":["db"]},{"name":"vpc-id","values":["vpc-cluster"]}]}]`,
		},
		"image-id-override": {
			edit:  func(w *cluster) { w.Pool.Annotations["hive.openshift.io/image-id-override"] = "ami-note" },
			field: "ami", want: `{"id":"ami-note"}`,
		},
		"amiID beats the annotation": {
			edit:  func(w *cluster) { w.Pool.Annotations[annotations.Image], w.spec.AMIID = "ami-note", "ami-pin" },
			field: "ami", want: `{"id":"ami-pin"}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newCluster(t)
			w.spec.Zones, w.spec.Subnets = []string{a, b}, []string{private(a), private(b)}
			original := w.own(a, byID(private(a))).ProviderSpec
			w.Populate()
			tc.edit(w)

			w.pass()
			assert.JSONEq(t, tc.want, w.field(b, tc.field))
			assert.Equal(t, original, w.set(a).ProviderSpec)
			assert.Equal(t, "False/ProviderSpecDiffers", w.Condition(model.UpToDate))
			assert.Contains(t, w.Message(model.UpToDate), tc.field)

			w.override()
			assert.Len(t, w.pass().Changes, 1)
			assert.JSONEq(t, tc.want, w.field(a, tc.field))
			without := model.Fields{tc.field: nil}
			assert.JSONEq(t, string(w.edited(original, without)), string(w.edited(w.set(a).ProviderSpec, without)))
			assert.Equal(t, "False/MachinesOutdated", w.Condition(model.UpToDate))

			fresh := newCluster(t)
			fresh.spec.Zones = w.spec.Zones
			fresh.override()
			w.Pool.Spec, w.Pool.Annotations, w.Cluster = fresh.Pool.Spec, fresh.Pool.Annotations, fresh.Cluster
			w.pass()
			assert.Equal(t, tc.field == "ami", w.config(a).AMI.ID != nil && *w.config(a).AMI.ID != "ami-worker",
				"an image stays when its pin goes")
			assert.Equal(t, "True/UpToDate", w.Condition(model.UpToDate),
				"reverting the pool makes the old Machines current again")
		})
	}
}

func TestOverrideKeepsWhatThePoolDoesNotControl(t *testing.T) {
	w := newInstalled(t)
	theirs := func(instanceType string, rootSize int) model.ProviderSpec {
		return w.edited(installed(a, byName(clusterAPIName(a))), model.Fields{
			"instanceType": instanceType, "ami": model.Fields{"id": "ami-updated-by-the-spoke"}, "publicIp": true,
			"futureField": model.Fields{"big": json.Number("9007199254740993")},
			"placement":   model.Fields{"tenancy": "dedicated"},
			"blockDevices": []model.Fields{
				{"deviceName": "/dev/sdb", "ebs": model.Fields{"volumeSize": 500}},
				{"futureDevice": 1, "ebs": model.Fields{
					"volumeType": "gp3", "volumeSize": rootSize, "throughputMib": 250, "futureVolume": "x",
				}},
			},
		})
	}
	w.set(a).ProviderSpec = theirs("m5.large", 50)
	w.override()

	w.pass()

	assert.JSONEq(t, string(theirs("m6i.xlarge", 120)), string(w.set(a).ProviderSpec))
	assert.Contains(t, w.set(a).ProviderSpec, "9007199254740993")
}

func TestNeitherDefaultingNorANewBootImageIsADifference(t *testing.T) {
	w := newInstalled(t)
	w.Populate()
	w.set(a).ProviderSpec = w.edited(w.set(a).ProviderSpec, model.Fields{
		"ami": model.Fields{"id": "ami-newer"}, "deviceIndex": 0, "capacityReservationId": "",
		"metadataServiceOptions": model.Fields{},
		"blockDevices":           []model.Fields{{"ebs": model.Fields{"volumeType": "gp3", "volumeSize": 120}}},
	})
	before := w.set(a).ProviderSpec
	w.override()

	w.pass()

	assert.Equal(t, before, w.set(a).ProviderSpec)
	assert.Equal(t, "True/UpToDate", w.Condition(model.UpToDate))
}

func TestExtraGroupIsNotWrittenWithoutItsVPC(t *testing.T) {
	for name, arrange := range map[string]func(w *cluster){
		"the listed subnets are unknown": func(w *cluster) {
			w.spec.Zones = nil
			w.spec.Subnets = []string{"subnet-typo"}
		},
		"the set's own subnet is gone": func(w *cluster) { w.removeSubnets() },
	} {
		t.Run(name, func(t *testing.T) {
			w := newCluster(t)
			w.spec.Zones = []string{a}
			w.PutInStatus(w.own(a, byID(private(a))))
			w.Pool.Annotations[annotations.ExtraSecurityGroup] = "db"
			w.override()
			arrange(w)

			w.pass()

			assert.Equal(t, installed(a, byID(private(a))), w.set(a).ProviderSpec)
			assert.Equal(t, "False/MachineSetGenerationFailed", w.Condition(model.MachineSetsGenerated))
		})
	}
}
