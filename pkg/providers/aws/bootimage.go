package aws

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	"github.com/tidwall/gjson"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/json"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/lookup"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
)

const (
	clusterVersionPath = "/apis/config.openshift.io/v1/clusterversions/version"
	bootImagesPath     = "/api/v1/namespaces/openshift-machine-config-operator/configmaps/coreos-bootimages"
)

// bootQuestion asks a spoke for its release's boot image.
type bootQuestion struct{ region, architecture string }

// bootAnswer has an image, or else a sentence on why there is none.
type bootAnswer struct{ image, whyNone string }

type bootReader = lookup.Reader[bootQuestion, bootAnswer]

// objectReader is a provider.SpokeReader for one cluster.
type objectReader func(ctx context.Context, path string) ([]byte, error)

func (p Platform) bootReader(cluster *hivev1.ClusterDeployment, fresh lookup.Freshness) *bootReader {
	read := func(ctx context.Context, path string) ([]byte, error) { return p.readSpoke(ctx, cluster, path) }
	key := cluster.Namespace + "/" + cluster.Name + "/" + cluster.Spec.ClusterMetadata.InfraID
	return p.bootImages.Reader(lookup.Source[bootQuestion, bootAnswer]{
		Key: key,
		Fetch: func(
			ctx context.Context, _ *rate.Limiter, batch []bootQuestion,
		) map[bootQuestion]lookup.Result[bootAnswer] {
			results := map[bootQuestion]lookup.Result[bootAnswer]{}
			for _, q := range batch {
				answer, err := readBootImage(ctx, read, q)
				results[q] = lookup.Result[bootAnswer]{Answer: answer, Err: err}
			}
			return results
		},
	}, fresh)
}

func (c *checker) bootImage(architecture string) (image inherited, whyNone string) {
	put := c.boot.Require
	if c.passive {
		put = c.boot.Recall
	}
	answer, answered := put(bootQuestion{region: c.Cluster.Spec.Platform.AWS.Region, architecture: architecture})
	switch err := c.boot.Failure(); {
	case answered:
	case err != nil:
		c.failure = problem.New(problem.GenerationFailed, "The cluster cannot be asked for its %s boot image: %v",
			architecture, err).
			Fix("It is asked again with back-off. To go on without it, set the pool's amiID.")
	default:
		c.pending = true
	}
	return inherited{answer.image, "the cluster's coreos-bootimages"}, answer.whyNone
}

// isMulti also reads a condition's message, because before 4.21 nothing else tells.
func isMulti(status configv1.ClusterVersionStatus) bool {
	return status.Desired.Architecture == configv1.ClusterVersionArchitectureMulti ||
		slices.ContainsFunc(status.Conditions, func(c configv1.ClusterOperatorStatusCondition) bool {
			return c.Type == "ReleaseAccepted" && c.Status == configv1.ConditionTrue &&
				strings.Contains(c.Message, `architecture="Multi"`)
		})
}

var imageID = regexp.MustCompile(`^ami-[0-9a-z]{1,60}$`)

// readBootImage looks at ClusterVersion first: every release lists every architecture, but only some let it join.
func readBootImage(ctx context.Context, read objectReader, q bootQuestion) (bootAnswer, error) {
	version, whyNone, err := readObject[configv1.ClusterVersion](ctx, read, clusterVersionPath, "ClusterVersion")
	if version == nil {
		return bootAnswer{whyNone: whyNone}, err
	}
	if !isMulti(version.Status) {
		return bootAnswer{whyNone: "ClusterVersion does not say that the release is multi-architecture."}, nil
	}
	configMap, whyNone, err := readObject[corev1.ConfigMap](ctx, read, bootImagesPath, "ConfigMap coreos-bootimages")
	if configMap == nil {
		return bootAnswer{whyNone: whyNone}, err
	}

	architecture := q.architecture
	if architecture == subnet.ARM {
		architecture = "aarch64"
	}
	stream := configMap.Data["stream"] // It holds CoreOS's stream metadata.
	path := "architectures." + gjson.Escape(architecture) + ".images.aws.regions." + gjson.Escape(q.region) + ".image"
	if id := gjson.Get(stream, path).Str; gjson.Valid(stream) && imageID.MatchString(id) {
		return bootAnswer{image: id}, nil
	}
	return bootAnswer{whyNone: fmt.Sprintf("ConfigMap coreos-bootimages names none in %s.", q.region)}, nil
}

// readObject returns the object, or a sentence on why the spoke has none to give, or an error that may pass.
func readObject[T any](
	ctx context.Context, read objectReader, path, name string,
) (object *T, whyNone string, err error) {
	switch raw, err := read(ctx, path); {
	case apierrors.IsNotFound(err):
		return nil, "The cluster has no " + name + ".", nil
	case apierrors.IsForbidden(err):
		return nil, "The cluster's kubeconfig may not get " + name + ".", nil
	case err != nil:
		if fault, ok := errors.AsType[*problem.Problem](err); ok {
			err = errors.New(fault.Message)
		}
		return nil, "", err
	case json.Unmarshal(raw, &object) != nil, object == nil:
		//nolint:nilerr // Asking again would not mend it.
		return nil, "The cluster's " + name + " cannot be decoded.", nil
	}
	return object, "", nil
}
