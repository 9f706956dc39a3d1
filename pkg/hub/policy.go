package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"time"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kjson "sigs.k8s.io/json"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	policyv1 "poolkeeper.io/poolkeeper/pkg/apis/poolkeeper/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
	"poolkeeper.io/poolkeeper/pkg/util/tolerant"
)

const policiesPath = "/apis/" + policyv1.Group + "/" + policyv1.Version + "/" + policyv1.Resource

// Policies reads and writes the hub's RolloutPolicy. It needs no CRD to be made, since that may come later or never.
type Policies struct{ Client rest.Interface }

func (p Policies) list() *rest.Request {
	return p.Client.Get().AbsPath(policiesPath).Param("fieldSelector", "metadata.name="+policyv1.Name)
}

// Read returns the policy, or nil, and the version from which to watch. That is empty if the hub lacks the CRD.
func (p Policies) Read(ctx context.Context) (policy *policyv1.RolloutPolicy, version string, err error) {
	data, err := Send(ctx, p.list())
	if apierrors.IsForbidden(err) { // That comes before the hub looks for the CRD. Discovery takes no permission.
		if _, absent := Send(ctx, p.Client.Get().AbsPath(path.Dir(policiesPath))); apierrors.IsNotFound(absent) {
			err = absent
		}
	}
	if err != nil {
		return nil, "", client.IgnoreNotFound(err)
	}
	if item := gjson.GetBytes(data, "items.0"); item.Exists() {
		policy = DecodePolicy([]byte(item.Raw))
	}
	return policy, gjson.GetBytes(data, "metadata.resourceVersion").Str, nil
}

// DecodePolicy notes what it cannot decode, and any field of the spec that it does not know: that may be a brake.
func DecodePolicy(data []byte) *policyv1.RolloutPolicy {
	var policy policyv1.RolloutPolicy
	dropped, err := tolerant.Decode(data, &policy)
	_, rest := dropped.SplitStatus()
	unknown, _ := kjson.UnmarshalStrict([]byte(cmp.Or(gjson.GetBytes(data, "spec").Raw, "{}")), &policyv1.PolicySpec{},
		kjson.DisallowUnknownFields) // Its other errors are among those that were dropped.
	if policy.Undecodable = rest.String(); err != nil || (policy.Undecodable == "" && len(unknown) > 0) {
		policy.Undecodable = "spec: " + phrase.Clip(cmp.Or(append(unknown, err)...).Error(), 200)
	}
	return &policy
}

// AwaitChange returns once the policy may have changed since a version.
func (p Policies) AwaitChange(ctx context.Context, version string) error {
	const longest = time.Minute // A watch can die in silence.
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	events, err := p.list().Param("watch", "true").Param("resourceVersion", version).Stream(ctx)
	if err != nil {
		return err
	}
	defer events.Close()
	_, _ = events.Read(make([]byte, 1)) // An event and the end of the watch both call for a new read.
	return nil
}

// Create makes the policy.
func (p Policies) Create(ctx context.Context, policy *policyv1.RolloutPolicy) error {
	policy = policy.DeepCopy()
	policy.APIVersion, policy.Kind, policy.Name = policyv1.GroupVersion().String(), policyv1.Kind, policyv1.Name
	body, _ := json.Marshal(policy) // It holds only strings, numbers and times.
	_, err := write(ctx, p.Client.Post().AbsPath(policiesPath).SetHeader("Content-Type", "application/json").Body(body))
	return err
}

// Patch sends the difference, provided that the policy is still at the version before, and returns what is stored.
func (p Policies) Patch(
	ctx context.Context, before, after *policyv1.RolloutPolicy, subresource ...string,
) (*policyv1.RolloutPolicy, error) {
	patch, err := client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}).Data(after)
	if err != nil {
		return nil, err
	}
	at := append([]string{policiesPath, policyv1.Name}, subresource...)
	return write(ctx, p.Client.Patch(types.MergePatchType).AbsPath(at...).Body(patch))
}

func write(ctx context.Context, request *rest.Request) (*policyv1.RolloutPolicy, error) {
	data, err := Send(ctx, request.Param("fieldManager", "poolkeeper"))
	if err != nil {
		return nil, err
	}
	return DecodePolicy(data), nil
}

// LedgerOf is empty for nil.
func LedgerOf(policy *policyv1.RolloutPolicy) annotations.LedgerRecord {
	if policy == nil {
		return annotations.LedgerRecord{}
	}
	return annotations.Decode[annotations.LedgerRecord](policy.Annotations[annotations.Ledger])
}

// WithLedger returns a copy of the policy.
func WithLedger(policy *policyv1.RolloutPolicy, ledger annotations.LedgerRecord) *policyv1.RolloutPolicy {
	policy = policy.DeepCopy()
	delete(policy.Annotations, annotations.Ledger)
	if text := annotations.Encode(ledger); text != "" {
		metav1.SetMetaDataAnnotation(&policy.ObjectMeta, annotations.Ledger, text)
	}
	return policy
}
