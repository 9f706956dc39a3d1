package fakespoke

import (
	"cmp"
	"reflect"
	"strconv"
	"sync/atomic"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/watch"
)

const defaultHistory = 100

// store holds one kind, under the server's lock. Objects are kept encoded,
// so that serving and collecting them takes little CPU from what is being measured.
type store struct {
	resource

	objects map[string][]byte
	history []event
	// forgotten is the version of the last event that has left the history.
	forgotten int64
	// watches counts those that are open.
	watches atomic.Int64
}

type event struct {
	kind    watch.EventType
	version int64
	object  []byte
}

func newStores(options Options) map[Kind]*store {
	stores := map[Kind]*store{}
	for kind, resource := range resources(options) {
		stores[kind] = &store{resource: resource, objects: map[string][]byte{}}
	}
	return stores
}

func (st *store) get(name string) (Object, error) {
	data, ok := st.objects[name]
	if !ok {
		return nil, apierrors.NewNotFound(st.groupResource(), name)
	}
	return st.decode(data)
}

// commit gives the object the next version and the fields that a server sets, and records the change.
func (s *Server) commit(st *store, kind watch.EventType, object Object) {
	s.version++
	object.GetObjectKind().SetGroupVersionKind(st.GroupVersionKind)
	object.SetNamespace(st.namespace)
	object.SetResourceVersion(strconv.FormatInt(s.version, 10))
	object.SetUID(cmp.Or(object.GetUID(), uuid.NewUUID()))
	object.SetCreationTimestamp(cmp.Or(object.GetCreationTimestamp(), metav1.Now()))

	data := encode(object, st.storedAs())
	if st.objects[object.GetName()] = data; kind == watch.Deleted {
		delete(st.objects, object.GetName())
	}
	if st.history = append(st.history,
		event{kind, s.version, data}); len(st.history) > cmp.Or(s.options.History, defaultHistory) {
		st.forgotten, st.history = st.history[0].version, st.history[1:]
	}
}

// Put creates or replaces an object, fills in what a server sets, and returns the new version.
func (s *Server) Put(object Object) (version string) {
	s.change(func() {
		st, kind := s.stores[kindOf(object)], watch.Modified
		if st.objects[object.GetName()] == nil {
			kind = watch.Added
		}
		s.commit(st, kind, object)
	})
	return object.GetResourceVersion()
}

// Get fills in the object of that name.
func (s *Server) Get(name string, into Object) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	object, err := s.stores[kindOf(into)].get(name)
	if err == nil {
		reflect.ValueOf(into).Elem().Set(reflect.ValueOf(object).Elem())
	}
	return err
}

// Delete removes an object.
func (s *Server) Delete(kind Kind, name string) (err error) {
	s.change(func() { _, err = s.remove(s.stores[kind], name, metav1.Preconditions{}) })
	return err
}
