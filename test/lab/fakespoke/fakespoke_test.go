package fakespoke_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"poolkeeper.io/poolkeeper/test/lab/fakespoke"
)

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// The rest of the server is covered by the tests of package spoke, which would pass in either encoding.
func TestNodesComeOverHTTP2InTheEncodingAskedFor(t *testing.T) {
	for _, mediaType := range []string{runtime.ContentTypeProtobuf, runtime.ContentTypeJSON} {
		t.Run(mediaType, func(t *testing.T) {
			server, err := fakespoke.Start(fakespoke.Options{})
			require.NoError(t, err)
			t.Cleanup(func() { assert.NoError(t, server.Close()) })
			server.Put(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "first"}})

			config, err := clientcmd.RESTConfigFromKubeConfig([]byte(server.Kubeconfig()))
			require.NoError(t, err)
			config.AcceptContentTypes = mediaType
			var answers []string
			config.Wrap(func(next http.RoundTripper) http.RoundTripper {
				return roundTripper(func(r *http.Request) (*http.Response, error) {
					reply, err := next.RoundTrip(r)
					if err == nil {
						answers = append(answers, reply.Proto+" "+reply.Header.Get("Content-Type"))
					}
					return reply, err
				})
			})
			nodes := corev1client.NewForConfigOrDie(config).Nodes()

			list, err := nodes.List(t.Context(), metav1.ListOptions{})
			require.NoError(t, err)
			require.Len(t, list.Items, 1)
			server.Put(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "second"}})
			events, err := nodes.Watch(t.Context(), metav1.ListOptions{ResourceVersion: list.ResourceVersion})
			require.NoError(t, err)
			defer events.Stop()

			event := <-events.ResultChan()
			require.Equal(t, watch.Added, event.Type)
			assert.Equal(t, "second", event.Object.(*corev1.Node).Name)
			assert.Equal(t, []string{"HTTP/2.0 " + mediaType, "HTTP/2.0 " + mediaType + ";stream=watch"}, answers)
		})
	}
}
