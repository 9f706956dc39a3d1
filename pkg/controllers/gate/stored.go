package gate

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/gate"
	"poolkeeper.io/poolkeeper/pkg/util/tolerant"
)

// storedRule is a rule as the API server has it. It always decodes, so that one rule cannot fail the watch of all.
type storedRule struct {
	readiness.NodeReadinessRule `json:",inline"`

	// badSpec and badStatus are the fields that could not be decoded.
	badSpec, badStatus tolerant.Fields
}

func (r *storedRule) UnmarshalJSON(data []byte) error {
	fields, err := tolerant.Decode(data, &r.NodeReadinessRule)
	r.badStatus, r.badSpec = fields.SplitStatus()
	if len(r.badStatus) > 0 {
		// No status that the gate reports is empty, so the whole of it gets written anew.
		r.Status = readiness.RuleStatus{}
	}
	return err
}

func (r *storedRule) DeepCopyObject() runtime.Object {
	return &storedRule{
		NodeReadinessRule: *r.DeepCopy(), badSpec: slices.Clone(r.badSpec), badStatus: slices.Clone(r.badStatus),
	}
}

// listRules shares the rules' contents with the informer, if that is the reader.
func listRules(ctx context.Context, reader client.Reader) ([]storedRule, error) {
	var list tolerant.List[storedRule]
	err := reader.List(ctx, &list, client.UnsafeDisableDeepCopy)
	return list.Items, err
}

func compile(stored []storedRule) gate.Rules {
	objects := make([]readiness.NodeReadinessRule, len(stored))
	for i := range stored {
		objects[i] = stored[i].NodeReadinessRule
	}
	rules := gate.Compile(objects)
	for i := range stored {
		if len(stored[i].badSpec) == 0 {
			continue
		}
		if rule := rules.Named(stored[i].Name); rule != nil {
			rule.Invalidate(fmt.Errorf("cannot decode %s", stored[i].badSpec))
		}
	}
	return rules
}
