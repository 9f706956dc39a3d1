package spoke

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke/wire"
	"poolkeeper.io/poolkeeper/pkg/util/fence"
)

const (
	// slowAnswer is longer than a sound spoke takes to answer a request, or to show a change in a watch.
	slowAnswer = 2 * time.Second
	// answerTimeout is how long a small request may take, or a watch stay broken, before the spoke is unreachable.
	answerTimeout = 10 * time.Second
	// maxRetryWait is the longest back-off, of a connection and of a list alike.
	maxRetryWait = time.Minute
)

// client talks to one spoke over sockets of its own. The kinds are known, so it needs no discovery.
type client struct {
	rest  *rest.RESTClient
	codec *wire.Codec
	host  string
	// close ends every socket, also one that is still being dialled.
	close context.CancelFunc
}

// connect reaches a spoke and makes sure that it is the cluster expected.
func connect(ctx context.Context, target Target, codec *wire.Codec) (*client, *problem.Problem) {
	c, err := newClient(ctx, target, codec)
	if err != nil {
		return nil, target.invalid(err)
	}
	if fault := c.identify(ctx, target.InfraID); fault != nil {
		c.close()
		return nil, fault
	}
	return c, nil
}

// newClient takes only the fence for its writes from the context.
func newClient(ctx context.Context, target Target, codec *wire.Codec) (*client, error) {
	config, err := target.restConfig()
	if err != nil {
		return nil, err
	}
	if !strings.Contains(config.Host, "://") {
		config.Host = "https://" + config.Host
	}
	server, err := url.Parse(config.Host)
	if err != nil || server.Scheme != "https" || server.Host == "" {
		return nil, errors.New("the server is not an https URL")
	}
	tlsConfig, err := rest.TLSConfigFor(config)
	if err != nil {
		return nil, errors.New(
			"its certificates or key are not valid, or it has both a CA and insecure-skip-tls-verify")
	}
	if tlsConfig != nil && tlsConfig.GetClientCertificate != nil {
		tlsConfig.GetClientCertificate = forgetful(tlsConfig.GetClientCertificate, target)
	}

	life, end := context.WithCancel(context.Background())
	c := &client{codec: codec, host: server.Host, close: end}
	transport, err := rest.HTTPWrappersForConfig(config, toHost{host: server.Host, next: &http.Transport{
		TLSClientConfig: tlsConfig, DialContext: dialer(life, server, target.IP), Proxy: config.Proxy,
		ForceAttemptHTTP2: true, TLSHandshakeTimeout: answerTimeout,
		// The defaults would let each spoke buffer megabytes.
		HTTP2: &http.HTTP2Config{
			MaxReadFrameSize: 16 << 10, MaxReceiveBufferPerStream: 256 << 10,
			MaxEncoderHeaderTableSize: 512, MaxDecoderHeaderTableSize: 256,
		},
	}})
	if err != nil {
		return nil, errors.New("it has both a token and a password")
	}
	c.rest, err = rest.RESTClientForConfigAndClient(&rest.Config{
		Host: "https://spoke" + server.Path, QPS: -1, WarningHandler: rest.NoWarnings{},
		ContentConfig: rest.ContentConfig{
			GroupVersion: &corev1.SchemeGroupVersion, NegotiatedSerializer: codec.Statuses,
			ContentType:        runtime.ContentTypeJSON,
			AcceptContentTypes: runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON,
		},
	}, &http.Client{
		Transport:     fence.Transport(ctx, wire.LimitErrors{Next: transport}),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
	return c, err
}

type certificateGetter = func(*tls.CertificateRequestInfo) (*tls.Certificate, error)

// forgetful lets go of a parsed key after one handshake. Most connections never need a second,
// and the key takes twice the memory of the whole kubeconfig.
func forgetful(parsed certificateGetter, target Target) certificateGetter {
	var unused atomic.Pointer[certificateGetter]
	unused.Store(&parsed)
	return func(request *tls.CertificateRequestInfo) (*tls.Certificate, error) {
		if get := unused.Swap(nil); get != nil {
			return (*get)(request)
		}
		config, err := target.restConfig()
		if err != nil {
			return nil, err
		}
		certificate, err := tls.X509KeyPair(config.CertData, config.KeyData)
		return &certificate, err
	}
}

// toHost puts the real host into a request at the last moment. client-go labels its metrics
// by the host that it sees, which would be a set of series for every spoke.
type toHost struct {
	host string
	next http.RoundTripper
}

func (t toHost) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.WithContext(request.Context()) // A shallow copy, as the headers stay.
	request.URL = new(*request.URL)
	request.URL.Host, request.Host = t.host, t.host
	return t.next.RoundTrip(request)
}

func (c *client) identify(ctx context.Context, infraID string) *problem.Problem {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	var infrastructure struct {
		Status struct {
			InfrastructureName string `json:"infrastructureName"`
		} `json:"status"`
	}
	reply, err := fetch(ctx, c.rest.Get().AbsPath("/apis/config.openshift.io/v1/infrastructures/cluster").MaxRetries(0))
	if err == nil {
		err = c.codec.Unmarshal(reply, &infrastructure)
	}
	const remedy = "Check the ClusterDeployment's infraID, kubeconfig Secret and API overrides."
	switch name := infrastructure.Status.InfrastructureName; {
	case apierrors.IsNotFound(err):
		return problem.New(problem.WrongCluster, "The cluster at %s has no Infrastructure object, so it cannot be %s.",
			c.host, infraID).Fix(remedy)
	case err != nil:
		return c.unreachable(err)
	case name != infraID:
		return problem.New(problem.WrongCluster, "The cluster at %s is %.80q, not %s.",
			c.host, name, infraID).Fix(remedy)
	}
	return nil
}

// probe makes the cheapest request that still needs valid credentials. Watches alone fail silently.
func (c *client) probe(ctx context.Context) error {
	// Probes leave together. Were they to fail together too, all those spokes would reconnect in one burst.
	ctx, cancel := context.WithTimeout(ctx, answerTimeout+rand.N(probeTick))
	defer cancel()
	_, err := fetch(ctx, c.rest.Get().AbsPath("/api").MaxRetries(0))
	if apierrors.IsTooManyRequests(err) {
		return nil // Busy, but there.
	}
	return err
}

// fetch makes a request whose reply is one object.
func fetch(ctx context.Context, request *rest.Request) ([]byte, error) {
	body, err := open(ctx, request)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return wire.ReadObject(body)
}

func open(ctx context.Context, request *rest.Request) (io.ReadCloser, error) {
	return request.SetHeader("Accept", runtime.ContentTypeJSON).Stream(ctx)
}

func (c *client) collection(path string, options metav1.ListOptions) *rest.Request {
	return c.rest.Get().AbsPath(path).SpecificallyVersionedParams(&options, metav1.ParameterCodec,
		metav1.SchemeGroupVersion)
}

// write makes one change, and returns the object as the spoke stored it, or nil after a delete.
func (c *client) write(ctx context.Context, change model.Change) (model.Object, error) {
	body, err := wire.Encode(change)
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	path, name := wire.PathOf(change.Object().Kind()), change.Object().Metadata().Name
	request := c.rest.Patch(types.MergePatchType).AbsPath(path, name)
	switch change.Verb {
	case model.Delete:
		request = c.rest.Delete().AbsPath(path, name).SetHeader("Content-Type", runtime.ContentTypeJSON)
		_, err = fetch(ctx, request.Body(body))
		return nil, err
	case model.Create:
		request = c.rest.Post().AbsPath(path).SetHeader("Content-Type", runtime.ContentTypeJSON)
	default:
	}
	reply, err := open(ctx, request.Param("fieldManager", wire.FieldManager).Body(body))
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	return c.codec.DecodeStored(change, reply)
}
