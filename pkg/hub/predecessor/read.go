package predecessor

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/util/permission"
)

const (
	configResource = "hiveconfigs"
	// configName is the only one that Hive's operator acts on.
	configName = "hive"
)

// Read asks the hub. HIVE_NS says where to look only if no HiveConfig does: in Hive's own pods it refers to
// the pod's namespace, so a copy of it points at poolkeeper's.
func Read(ctx context.Context, api rest.Interface, getenv func(string) string) (State, error) {
	config, err := ReadConfig(ctx, api)
	if err != nil {
		return State{}, err
	}
	state := State{Config: config, Namespace: getenv(namespaceVariable)}
	if config != nil {
		state.Namespace = config.namespace()
	}

	var sets appsv1.StatefulSetList
	request := api.Get().AbsPath("/apis/apps/v1").
		NamespaceIfScoped(state.Namespace, state.Namespace != metav1.NamespaceAll).
		Resource("statefulsets").Param("fieldSelector",
		fields.OneTermEqualSelector(metav1.ObjectNameField, StatefulSetName).String())
	if err := fetch(ctx, request, &sets); err != nil {
		return State{}, fmt.Errorf("cannot tell whether StatefulSet %s runs: %w", StatefulSetName,
			permission.Name(err, "list statefulsets.apps"))
	}
	for _, set := range sets.Items {
		state.StatefulSets = append(state.StatefulSets,
			StatefulSet{
				Namespace: set.Namespace, Wanted: ptr.Deref(set.Spec.Replicas, 1), Present: set.Status.Replicas,
			})
	}
	return state, nil
}

// ReadConfig returns nil if there is no HiveConfig.
func ReadConfig(ctx context.Context, api rest.Interface) (*Config, error) {
	var stored struct {
		Spec Config `json:"spec"`
	}
	switch err := fetch(ctx, hiveAPI(api).Resource(configResource).Name(configName), &stored); {
	case err == nil:
		return &stored.Spec, nil
	case apierrors.IsNotFound(err), apierrors.IsForbidden(err) && lacksCRD(ctx, api):
		return nil, nil
	default:
		return nil, fmt.Errorf("cannot read HiveConfig %s: %w", configName,
			permission.Name(err, "get "+configResource+"."+hivev1.Group))
	}
}

// lacksCRD asks discovery, since a hub forbids reading even a kind that it does not have.
func lacksCRD(ctx context.Context, api rest.Interface) bool {
	var served metav1.APIResourceList
	if err := fetch(ctx, hiveAPI(api), &served); err != nil {
		return apierrors.IsNotFound(err)
	}
	return !slices.ContainsFunc(served.APIResources,
		func(r metav1.APIResource) bool { return r.Name == configResource })
}

func hiveAPI(api rest.Interface) *rest.Request {
	return api.Get().AbsPath("/apis", hivev1.GroupVersion().String())
}

func fetch[T any](ctx context.Context, request *rest.Request, into *T) error {
	body, err := hub.Send(ctx, request)
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}
