package aws_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

func TestARootVolumeThatEC2WouldRefuseChangesNoSet(t *testing.T) {
	for mention, volume := range map[string]hivev1.AWSRootVolume{
		"lower case":             {Type: "GP2", Size: 120},
		`"st1"`:                  {Type: "st1", Size: 500},
		"io1 needs it":           {Type: "io1", Size: 120},
		"3000 to 80000":          {Type: "gp3", Size: 120, IOPS: 100},
		"io1 take at most 6000":  {Type: "io1", Size: 120, IOPS: 7000},
		"gp2 takes 1 to 16384 G": {Type: "gp2", Size: 20000},
	} {
		t.Run(mention, func(t *testing.T) {
			w := newInstalled(t)
			w.override()
			w.pass()
			w.spec.RootVolume = volume

			planned := w.pass()

			assert.Empty(t, planned.Changes)
			if assert.NotEmpty(t, planned.Problems) {
				assert.Contains(t, planned.Problems[0].Message, mention)
			}
		})
	}
}

func TestAnEditOfTheRootVolume(t *testing.T) {
	const tuned = `[{"ebs":{"volumeType":"gp3","volumeSize":120,"iops":6000,"throughputMib":500}}]`
	for name, tc := range map[string]struct {
		have, want string
		volume     hivev1.AWSRootVolume
	}{
		"keeps its tuning": {
			have: tuned, volume: hivev1.AWSRootVolume{Type: "gp3", Size: 200},
			want: `[{"ebs":{"volumeType":"gp3","volumeSize":200,"iops":6000,"throughputMib":500}}]`,
		},
		"loses the throughput that only gp3 has": {
			have: tuned, volume: hivev1.AWSRootVolume{Type: "io2", Size: 120},
			want: `[{"ebs":{"volumeType":"io2","volumeSize":120,"iops":6000}}]`,
		},
		"finds a root device by its name": {
			have: `[{"deviceName":"/dev/xvdb","ebs":{"volumeSize":9}},` +
				`{"deviceName":"/dev/xvda","ebs":{"volumeType":"gp3","volumeSize":120}}]`,
			volume: hivev1.AWSRootVolume{Type: "gp3", Size: 200},
			want: `[{"deviceName":"/dev/xvdb","ebs":{"volumeSize":9}},` +
				`{"deviceName":"/dev/xvda","ebs":{"volumeType":"gp3","volumeSize":200}}]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newInstalled(t)
			w.set(a).
				ProviderSpec = w.edited(w.set(a).ProviderSpec, model.Fields{"blockDevices": json.RawMessage(tc.have)})
			w.override()
			w.spec.RootVolume = tc.volume

			w.pass()

			assert.JSONEq(t, tc.want, w.field(a, "blockDevices"))
		})
	}
}

func TestTheArchitectureLabelFollowsTheType(t *testing.T) {
	const labels = "capacity.cluster-autoscaler.kubernetes.io/labels"
	w := newInstalled(t)
	w.AddSet("arm", 1, w.edited(installed(a, byID(private(a))),
		model.Fields{"instanceType": "m7g.large", "ami": model.Fields{"id": "ami-arm"}}))
	w.set(a).Annotations[labels] = "team=db,kubernetes.io/arch=amd64"
	delete(w.Spoke.Sets, prefix+c)
	w.override()
	w.spec.InstanceType = "m7g.large"

	w.pass()

	assert.JSONEq(t, `{"id":"ami-arm"}`, w.field(a, "ami"))
	assert.Equal(t, "kubernetes.io/arch=arm64,team=db", w.set(a).Annotations[labels])
	assert.Equal(t, "kubernetes.io/arch=arm64", w.set(c).Annotations[labels], "a new set has it from the start")
}
