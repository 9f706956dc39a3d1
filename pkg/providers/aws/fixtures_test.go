package aws_test

import (
	"context"
	"fmt"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/lookup"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/providers/aws"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

const (
	infra, prefix = pooltest.Infra, pooltest.Prefix

	a, b, c, d = "us-east-1a", "us-east-1b", "us-east-1c", "us-east-1d"
	localZone  = "us-east-1-bos-1a"

	clusterVPC, otherVPC = "vpc-cluster", "vpc-other"
	subnetRef            = "poolkeeper.io/subnet-ref"
)

type sizes = pooltest.Sizes

// The installer's subnet in a zone, its public twin, and a second private one.
func private(zone string) string { return "subnet-private-" + zone }
func public(zone string) string  { return "subnet-public-" + zone }
func spare(zone string) string   { return "subnet-spare-" + zone }

// The Name tags of the two installer eras.
func terraformName(zone string) string  { return infra + "-private-" + zone }
func clusterAPIName(zone string) string { return infra + "-subnet-private-" + zone }

func byID(id string) string { return fmt.Sprintf(`{"id":%q}`, id) }
func byARN(id string) string {
	return fmt.Sprintf(`{"arn":"arn:aws:ec2:us-east-1:123456789012:subnet/%s"}`, id)
}
func byName(name string) string {
	return fmt.Sprintf(`{"filters":[{"name":"tag:Name","values":[%q]}]}`, name)
}

// installed is a providerSpec as an installer writes it, for the machine that the fixture's pool describes.
func installed(zone, reference string) model.ProviderSpec {
	return model.ProviderSpec(
		fmt.Sprintf(`{"kind":"AWSMachineProviderConfig","instanceType":"m6i.xlarge","ami":{"id":"ami-worker"},`+
			`"iamInstanceProfile":{"id":"own-profile"},"placement":{"region":"us-east-1","availabilityZone":%q},`+
			`"subnet":%s,`+
			`"blockDevices":[{"ebs":{"volumeType":"gp3","volumeSize":120,"iops":0,"encrypted":true,`+
			`"kmsKey":{"arn":""}}}],`+
			`"securityGroups":[{"filters":[{"name":"tag:Name","values":["demo-x1-worker-sg"]}]}],`+
			`"tags":[{"name":"kubernetes.io/cluster/demo-x1","value":"owned"}]}`, zone, reference))
}

type tester interface {
	require.TestingT
	Context() context.Context
}

// cluster is a pool of six on AWS, with an EC2 that has subnets in zones a to c and none in d.
type cluster struct {
	*pooltest.World

	t        tester
	spec     *hivev1.AWSPool
	platform aws.Platform
	started  time.Time
	again    time.Time
	woken    chan struct{}

	ec2 *fakeaws.Server
	// earlierCalls were made before the last restart.
	earlierCalls int
	release      release
}

func newCluster(t tester) *cluster {
	spec := &hivev1.AWSPool{InstanceType: "m6i.xlarge", RootVolume: hivev1.AWSRootVolume{Type: "gp3", Size: 120}}
	w := &cluster{t: t, spec: spec, woken: make(chan struct{}, 1), ec2: newEC2(), World: pooltest.New(
		hivev1.MachinePoolPlatform{AWS: spec}, hivev1.ClusterPlatform{AWS: &hivev1.AWSCluster{Region: region}})}
	w.Scale(6)
	for _, zone := range []string{a, b, c} {
		w.addSubnet(private(zone), zone, clusterVPC, clusterAPIName(zone))
		w.addSubnet(public(zone), zone, clusterVPC, infra+"-subnet-public-"+zone)
		w.addSubnet(spare(zone), zone, clusterVPC, "spare-"+zone)
	}
	w.AddMaster(w.edited(installed(a, byID(private(a))), model.Fields{"ami": model.Fields{"id": "ami-master"}}))

	client := w.ec2.EC2(region, accessKey)
	w.platform.Account = func(context.Context, *hivev1.ClusterDeployment) (subnet.Account, error) {
		return subnet.Account{Connect: func(context.Context) (subnet.EC2, error) { return client, nil }}, nil
	}
	w.restart()
	return w
}

// newInstalled adds the installer's three sets of two, which name their subnets by tag.
func newInstalled(t tester) *cluster {
	w := newCluster(t)
	w.spec.Zones = []string{a, b, c}
	for _, zone := range w.spec.Zones {
		w.own(zone, byName(clusterAPIName(zone)))
	}
	return w
}

func (w *cluster) own(zone, reference string) *model.MachineSet {
	return w.AddOwned(prefix+zone, 2, installed(zone, reference))
}

func (w *cluster) set(zone string) *model.MachineSet {
	require.Contains(w.t, w.Spoke.Sets, prefix+zone)
	return w.Spoke.Sets[prefix+zone]
}

func (w *cluster) config(zone string) *machinev1.AWSMachineProviderConfig {
	config, err := model.Decode[machinev1.AWSMachineProviderConfig](w.set(zone).ProviderSpec)
	require.NoError(w.t, err)
	return config
}

func (w *cluster) edited(spec model.ProviderSpec, fields model.Fields) model.ProviderSpec {
	spec, err := spec.With(fields)
	require.NoError(w.t, err)
	return spec
}

func (w *cluster) override() { w.Pool.Annotations[annotations.Override] = "true" }

// restart forgets all that EC2 has said.
func (w *cluster) restart() {
	read := func(ctx context.Context, _ *hivev1.ClusterDeployment, path string) ([]byte, error) {
		return w.release.read(ctx, path)
	}
	w.platform, w.started = aws.NewPlatform(w.platform.Account, read, nil), time.Now()
	w.earlierCalls = w.ec2.Count()
}

func (w *cluster) wake() {
	select {
	case w.woken <- struct{}{}:
	default:
	}
}

// planNow is one pass of the controller's. It also tells whether an answer is on its way.
func (w *cluster) planNow() (planned plan.Plan, awaits bool) {
	if problems := plan.Check(w.Pool, w.Cluster); len(problems) > 0 {
		return plan.Refuse(w.Scene, problems), false
	}
	schedule := lookup.OneOff(w.started.Add(time.Minute))
	layout, readers := w.platform.Layout(w.t.Context(), w.Scene, schedule)
	planned = plan.Make(w.Scene, layout)
	questions := readers.Questions()
	w.again = questions.Ask(w.wake)
	return planned, planned.Pending || planned.AwaitsPreflight || questions.AwaitsAdvice
}

// plan waits until EC2 has answered, or failed to.
func (w *cluster) plan() plan.Plan {
	for {
		planned, awaits := w.planNow()
		if !awaits {
			return planned
		}
		var due <-chan time.Time
		if !w.again.IsZero() {
			due = time.After(time.Until(w.again))
		}
		select {
		case <-w.woken:
		case <-due:
		}
	}
}

func (w *cluster) pass() plan.Plan { return w.Pass(w.t, w.plan) }
