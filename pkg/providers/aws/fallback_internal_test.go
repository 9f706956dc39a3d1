package aws

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
)

func TestFallbackTypesAreChecked(t *testing.T) {
	for _, tc := range []struct {
		own, listed string
		autoscales  bool
		want        problem.Reason
		mentions    string
	}{
		{own: "m6i.xlarge", listed: "m6a.xlarge, m5.xlarge,m7i-flex.xlarge", autoscales: true},
		{own: "m6g.xlarge", listed: "m7g.xlarge,m6gd.xlarge", autoscales: true},
		{own: "m6i.xlarge", listed: "c6i.4xlarge,g5.xlarge"},
		{own: "m6i.xlarge", listed: "m5.xlarge,m6g.xlarge", want: problem.InvalidPool,
			mentions: "m6g.xlarge, which has another architecture"},
		{own: "c7gn.large", listed: "c6in.large", want: problem.InvalidPool,
			mentions: "c6in.large, which has another architecture"},
		{own: "g4dn.xlarge", listed: "g5g.xlarge", want: problem.InvalidPool,
			mentions: "g5g.xlarge, which has another architecture"},
		{own: "m6i.xlarge", listed: "m5xlarge", want: problem.InvalidPool, mentions: "m5xlarge"},
		{own: "m6i.xlarge", listed: "m5.2xlarge", autoscales: true, want: problem.FallbackSizeDiffers,
			mentions: "m5.2xlarge"},
		{own: "m6i.xlarge", listed: "r6i.xlarge", autoscales: true, want: problem.FallbackSizeDiffers,
			mentions: "r6i.xlarge"},
	} {
		t.Run(tc.own+" to "+tc.listed, func(t *testing.T) {
			p := &hivev1.MachinePool{}
			p.Annotations = map[string]string{annotations.FallbackTypes: tc.listed}
			p.Spec.Platform.AWS = &hivev1.AWSPool{InstanceType: tc.own, RootVolume: hivev1.AWSRootVolume{Type: "gp3"}}
			if tc.autoscales {
				p.Spec.Autoscaling = &hivev1.Autoscaling{MaxReplicas: 3}
			}
			found := append(CheckFallbackTypes(p.Spec.Platform.AWS,
				annotations.ReadOptions(p.Annotations).FallbackTypes),
				fallbackWarnings(model.Scene{Pool: p})...)
			if tc.want == "" {
				assert.Empty(t, found)
			} else if assert.Len(t, found, 1) {
				assert.Equal(t, tc.want, found[0].Reason)
				assert.Contains(t, found[0].Message, tc.mentions)
			}
		})
	}
}
