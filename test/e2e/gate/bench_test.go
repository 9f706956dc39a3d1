package gate_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/test/lab"
)

// BenchmarkGate has the gate find a fleet under three unmet rules, which the fleet then meets all at once.
// release-s includes the writes of the conditions. Run it with -benchtime 1x.
func BenchmarkGate(b *testing.B) {
	for _, size := range []int{5000, 10000} {
		b.Run(fmt.Sprintf("nodes=%d", size), func(b *testing.B) {
			require.Equal(b, 1, b.N, "a fleet can be gated once: use -benchtime 1x")
			benchmarkFleet(b, size)
		})
	}
}

func benchmarkFleet(b *testing.B, size int) {
	// A lab of its own starts each size on an empty etcd, and is quicker to close than to wipe.
	own, err := lab.Start(b.Context(), lab.Options{NoHub: true, AllCores: true})
	require.NoError(b, err)
	defer func() { require.NoError(b, own.Close()) }()
	w := worldIn(b, own)
	w.inParallel(size, func(name string) error { return w.Client.Create(w.ctx, nodeWithImages(name)) })
	ownTaint := func(r *rule) { r.Spec.Taint.Key += "-" + r.Name }
	rules := []*rule{w.addRule("net", ownTaint), w.addRule("disk", ownTaint), w.addRule("gpu", ownTaint, bootstrapOnly)}
	gate := w.launchGate()
	awaitAll := func(state string) {
		require.Eventually(b, func() bool {
			_, metrics, _ := lab.Get(w.ctx, gate.MetricsURL)
			return strings.Count(metrics, fmt.Sprintf(",state=%q} %d\n", state, size)) == len(rules)
		}, 10*time.Minute, 500*time.Millisecond)
	}

	start := time.Now()
	awaitAll("held")
	b.ReportMetric(time.Since(start).Seconds(), "taint-s")

	start = time.Now()
	met := client.RawPatch(types.MergePatchType, []byte(`{"status":{"conditions":[
		{"type":"net","status":"True"},{"type":"disk","status":"True"},{"type":"gpu","status":"True"}]}}`))
	w.inParallel(size, func(name string) error { return w.Client.Status().Patch(w.ctx, newNode(name), met) })
	awaitAll("released")
	b.ReportMetric(time.Since(start).Seconds(), "release-s")

	for _, r := range rules {
		require.Eventually(b, func() bool {
			evaluations := w.statusOf(b, r).NodeEvaluations
			return len(evaluations) > 0 && evaluations[0].TaintStatus == "Absent"
		}, time.Minute, 500*time.Millisecond, "the status is stored")
	}
	stored := w.kubectl("get", "--raw", "/apis/readiness.node.x-k8s.io/v1alpha1/nodereadinessrules/net")
	b.ReportMetric(float64(len(stored))/1024, "rule-KiB")
	b.ReportMetric(w.metric(b, gate, "process_cpu_seconds_total"), "cpu-s")
	// Only Linux keeps the peak.
	if process, err := procfs.NewProc(gate.PID()); err == nil {
		status, err := process.NewStatus()
		require.NoError(b, err)
		b.ReportMetric(float64(status.VmHWM)/(1<<20), "peak-MiB")
	}
	b.ReportMetric(0, "ns/op")
}

// nodeWithImages has some of the bulk of a real Node, which the gate should not keep.
func nodeWithImages(name string) *corev1.Node {
	node := newNode(name)
	node.Labels[corev1.LabelHostname] = name
	for i := range 20 {
		node.Status.Images = append(node.Status.Images,
			corev1.ContainerImage{Names: []string{fmt.Sprintf("example.com/image@sha256:%064d", i)}})
	}
	return node
}
