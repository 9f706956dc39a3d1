package wire

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/spoke/mirror"
)

// usualNode has the parts of an OpenShift worker, at about their sizes.
func usualNode() *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "ip-10-0-1-1", ResourceVersion: "7"}}
	for i := range 15 {
		metav1.SetMetaDataLabel(&node.ObjectMeta, fmt.Sprint("topology.kubernetes.io/label-", i), "us-east-1a")
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, fmt.Sprint("k8s.ovn.org/note-", i), strings.Repeat("x", 100))
	}
	for _, kind := range []corev1.NodeConditionType{
		corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure, corev1.NodeReady,
	} {
		node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{
			Type: kind, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.Unix(9, 0),
			LastTransitionTime: metav1.Unix(1, 0),
		})
		node.ManagedFields = append(node.ManagedFields,
			metav1.ManagedFieldsEntry{FieldsV1: metav1.NewFieldsV1(strings.Repeat("x", 800))})
	}
	node.Status.Images = slices.Repeat([]corev1.ContainerImage{{Names: []string{strings.Repeat("x", 120)}}}, 50)
	return node
}

type marshaler interface{ Marshal() ([]byte, error) }

func marshal(t testing.TB, message marshaler) []byte {
	encoded, err := message.Marshal()
	require.NoError(t, err)
	return encoded
}

func enveloped(t testing.TB, kind string, message marshaler) []byte {
	return append([]byte(protobufPrefix),
		marshal(t, &runtime.Unknown{TypeMeta: runtime.TypeMeta{Kind: kind}, Raw: marshal(t, message)})...)
}

func nodeEvent(t testing.TB, what watch.EventType, node *corev1.Node) []byte {
	return marshal(t,
		&metav1.WatchEvent{Type: string(what), Object: runtime.RawExtension{Raw: enveloped(t, "Node", node)}})
}

func BenchmarkHeartbeat(b *testing.B) {
	event := nodeEvent(b, watch.Modified, usualNode())
	b.Run("nodeDecoder", func(b *testing.B) {
		b.ReportAllocs()
		for decoder := newNodeDecoder(newLabelSets()); b.Loop(); {
			if _, err := decoder.decode(event); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("generated", func(b *testing.B) {
		b.ReportAllocs()
		for b.Loop() {
			var (
				outer    metav1.WatchEvent
				envelope runtime.Unknown
				node     corev1.Node
			)
			if outer.Unmarshal(event) != nil || envelope.Unmarshal(outer.Object.Raw[len(protobufPrefix):]) != nil ||
				node.Unmarshal(envelope.Raw) != nil {
				b.Fatal("the event is malformed")
			}
			Trim(&node)
		}
	})
}

func TestAPageOfNodesThatIsCutAnywhereIsNoShorterList(t *testing.T) {
	first, second := usualNode(), usualNode()
	first.Status.Images, first.ManagedFields, second.Name = nil, nil, "ip-10-0-1-2"
	page := enveloped(t, "NodeList",
		&corev1.NodeList{ListMeta: metav1.ListMeta{ResourceVersion: "7"}, Items: []corev1.Node{*second, *first}})
	codec := NewCodec()
	for size := len(page); size >= 0; size -= 1 + (len(page)-size)/50 {
		var names []string
		_, err := codec.NewReader(model.KindNode).Page(bytes.NewReader(page[:size]), func(node model.Object) error {
			require.IsType(t, &model.Node{}, node, "cut at %d", size)
			names = append(names, node.Metadata().Name)
			return nil
		})
		if size == len(page) || err == nil {
			require.NoError(t, err)
			require.Equal(t, []string{second.Name, first.Name}, names, "cut at %d", size)
		} else {
			require.ErrorIs(t, err, ErrGarbled, "cut at %d", size)
		}
	}
}

func kindAt(index uint8) model.Kind {
	kinds := slices.Concat(mirror.RequiredKinds(), mirror.OptionalKinds())
	return kinds[int(index)%len(kinds)]
}

func addSeeds(f *testing.F, format func(kind model.Kind, object string) string) {
	for index := range uint8(6) {
		for _, rest := range []string{``, `,"status":{"nodeRef":{"name":"n"}}`,
			`,"spec":{"replicas":1e99,"taints":[{"timeAdded":"t"}]}`, `,"spec":7`} {
			f.Add(index, []byte(format(kindAt(index), `{"metadata":{"name":"a","resourceVersion":"1"}`+rest+`}`)))
		}
	}
}

// FuzzWatch also checks that nothing is kept of objects that are gone.
func FuzzWatch(f *testing.F) {
	addSeeds(f, func(_ model.Kind, object string) string {
		return `{"type":"ADDED","object":` + object +
			"}\n" + `{"type":"MODIFIED","object":` + object + "}\n" + `{"type":"ERROR","object":null}` + "\n"
	})
	var frames []byte
	for _, what := range []watch.EventType{watch.Added, watch.Modified, watch.Deleted} {
		node := usualNode()
		node.Status.Images, node.ManagedFields, node.Annotations = nil, nil, nil
		event := nodeEvent(f, what, node)
		frames = append(binary.BigEndian.AppendUint32(frames, uint32(len(event))), event...)
	}
	f.Add(uint8(slices.Index(mirror.RequiredKinds(), model.KindNode)), frames)

	codec := NewCodec()
	f.Fuzz(func(t *testing.T, index uint8, stream []byte) {
		kind, m := kindAt(index), mirror.New()
		events, c := codec.NewReader(kind), m[kind]
		events.Reset(bytes.NewReader(stream))
		for e, err := events.Next(); err == nil; e, err = events.Next() {
			require.Equal(t, kind, e.Object.Kind())
			for _, change := range c.Observe(e.Object, e.What == watch.Deleted) {
				m.Concerns(change, mirror.Pool{Name: "worker"})
			}
		}
		m.Snapshot()
		c.Replace(nil, "")
		c.Listed = false
		require.Equal(t, mirror.New()[kind], c)
	})
}

// FuzzList also checks that no page counts once it is cut short.
func FuzzList(f *testing.F) {
	addSeeds(f, func(kind model.Kind, object string) string {
		return fmt.Sprintf(`{"kind":"%sList","metadata":{"resourceVersion":"1"},"items":[%s]}`, kind, object)
	})
	nodes := &corev1.NodeList{ListMeta: metav1.ListMeta{ResourceVersion: "7"}, Items: []corev1.Node{*usualNode()}}
	f.Add(uint8(slices.Index(mirror.RequiredKinds(), model.KindNode)), enveloped(f, "NodeList", nodes))

	codec := NewCodec()
	f.Fuzz(func(t *testing.T, index uint8, page []byte) {
		kind := kindAt(index)
		count := func(page []byte) (items int, err error) {
			_, err = codec.NewReader(kind).Page(bytes.NewReader(page), func(object model.Object) error {
				require.Equal(t, kind, object.Kind())
				items++
				return nil
			})
			return items, err
		}
		whole, err := count(page)
		if err != nil {
			return
		}
		if half, err := count(page[:len(page)/2]); err == nil {
			require.Equal(t, whole, half)
		}
	})
}
