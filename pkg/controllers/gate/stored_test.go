package gate

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"

	"poolkeeper.io/poolkeeper/pkg/gate"
	"poolkeeper.io/poolkeeper/pkg/util/tolerant"
)

// FuzzRule puts any spec and status in a list beside a good rule, which must be enforced all the same.
func FuzzRule(f *testing.F) {
	const spec = `{"nodeSelector":{"matchLabels":{"pool":"a"}},"enforcementMode":"continuous",
		"conditions":[{"type":"Net","requiredStatus":"True"}],"taint":{"key":"readiness.k8s.io/net",
			"effect":"NoSchedule"}}`
	timed := func(at string) string {
		return strings.Replace(spec, `/net"`, `/timed","timeAdded":"`+at+`"`, 1)
	}
	f.Add(spec, `{}`)
	f.Add(timed("2026-01-02t03:04:05z"), `null`)
	f.Add(timed("9999-12-31T23:59:59-01:00"), `{}`)
	f.Add(spec, `{"nodeEvaluations":[{"nodeName":"n","lastEvaluationTime":"2026-01-02t03:04:05z"}]}`)
	f.Add(`{"conditions":7,"nodeSelector":[],"dryRun":"yes"}`, `{"dryRunResults":{"affectedNodes":9999999999}}`)
	f.Add(`[]`, `"text"`)

	options, err := configure()
	require.NoError(f, err)
	decoder := serializer.NewCodecFactory(options.Scheme).UniversalDeserializer()
	item := func(name, spec, status string) string {
		return `{"metadata":{"name":"` + name + `","uid":"` +
			name + `","finalizers":["readiness.node.x-k8s.io/cleanup-taints"]},` +
			`"spec":` + spec + `,"status":` + status + `}`
	}

	f.Fuzz(func(t *testing.T, anySpec, anyStatus string) {
		text := []byte(`{"apiVersion":"` + ruleAPIVersion + `","kind":"NodeReadinessRuleList","items":[` +
			item("any", anySpec, anyStatus) + `,` + item("good", spec, `{}`) + `]}`)
		if !json.Valid([]byte(anySpec)) || !json.Valid([]byte(anyStatus)) || !json.Valid(text) {
			t.Skip("no API server sends this")
		}
		var list tolerant.List[storedRule]
		require.NoError(t, runtime.DecodeInto(decoder, text, &list))
		rules := compile(list.DeepCopyObject().(*tolerant.List[storedRule]).Items)
		if len(list.Items[0].badSpec) > 0 {
			require.Equal(t, gate.Invalid, rules.Named("any").Phase)
		}

		node := corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n", Labels: map[string]string{"pool": "a"}}}
		patch, err := rules.Decide(&node).MergePatch()
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(patch, &node), "the API server can read the patch")
		require.Equal(t, 1, rules.Named("good").Count([]corev1.Node{node}).Held)
		_, err = json.Marshal(rules.Named("any").Report([]corev1.Node{node}, nil, time.Now()))
		require.NoError(t, err)
	})
}
