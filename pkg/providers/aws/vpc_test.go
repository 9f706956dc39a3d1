package aws_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
)

func TestSearchingTheListedVPCFirstGivesWhatNarrowingWould(t *testing.T) {
	const twin = "subnet-twin"
	for name, tc := range map[string]struct {
		arrange func(*cluster)
		listed  string
		label   string
		problem problem.Reason
	}{
		"a twin in another VPC is passed over": {
			arrange: func(w *cluster) { w.addSubnet(twin, b, otherVPC, clusterAPIName(b)) },
			listed:  private(b), label: private(b),
		},
		"listing that twin does not move the set to it": {
			arrange: func(w *cluster) { w.addSubnet(twin, b, otherVPC, clusterAPIName(b)) },
			listed:  twin, label: private(b), problem: problem.SubnetMismatch,
		},
		"a twin in the same VPC is seen": {
			arrange: func(w *cluster) { w.addSubnet(twin, b, clusterVPC, clusterAPIName(b)) },
			listed:  private(b), problem: problem.MoreThanOneSubnetForZone,
		},
		"the only match may be in another VPC": {
			arrange: func(w *cluster) { w.tag(b, "renamed"); w.addSubnet(twin, b, otherVPC, clusterAPIName(b)) },
			listed:  private(b), label: twin, problem: problem.SubnetMismatch,
		},
	} {
		for spelling, master := range map[string]string{"ID": byID(private(a)), "filter": byName(clusterAPIName(a))} {
			t.Run(name+", with the master by "+spelling, func(t *testing.T) {
				w := newCluster(t)
				for _, machine := range w.Spoke.Machines {
					machine.ProviderSpec = installed(a, master)
				}
				w.own(b, byName(clusterAPIName(b)))
				w.spec.Subnets = []string{tc.listed}
				tc.arrange(w)

				var fault problem.Reason
				for _, p := range w.pass().Problems {
					fault = p.Reason
				}

				assert.Equal(t, tc.problem, fault)
				assert.Equal(t, tc.label, w.set(b).Labels[model.LabelSubnet])
			})
		}
	}
}
