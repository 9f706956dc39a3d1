package fakespoke

import (
	"encoding/json"
	"errors"
	"net/http"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
)

// write carries out a request with the server locked, and returns the object as it was stored.
func (s *Server) write(st *store, r Request) (Object, error) {
	switch body := []byte(r.Body); r.Method {
	case http.MethodPost:
		return s.create(st, body)
	case http.MethodPatch:
		return s.patch(st, r.Name, body)
	default:
		var options metav1.DeleteOptions
		if err := json.Unmarshal(body, &options); err != nil && len(body) > 0 {
			return nil, err
		}
		return s.remove(st, r.Name, ptr.Deref(options.Preconditions, metav1.Preconditions{}))
	}
}

func (s *Server) create(st *store, body []byte) (Object, error) {
	object, err := st.decode(body)
	switch {
	case err != nil:
		return nil, err
	case object.GetResourceVersion() != "":
		return nil, errors.New("a new object cannot have a resourceVersion")
	case st.objects[object.GetName()] != nil:
		return nil, apierrors.NewAlreadyExists(st.groupResource(), object.GetName())
	}
	s.commit(st, watch.Added, object)
	return object, nil
}

func (s *Server) patch(st *store, name string, mergePatch []byte) (Object, error) {
	before, err := st.get(name)
	if err != nil {
		return nil, err
	}
	merged, err := jsonpatch.MergePatch(encode(before, runtime.ContentTypeJSON), mergePatch)
	if err != nil {
		return nil, err
	}
	after, err := st.decode(merged)
	if err != nil {
		return nil, err
	}
	if err := st.check(before,
		metav1.Preconditions{UID: new(after.GetUID()), ResourceVersion: new(after.GetResourceVersion())}); err != nil {
		return nil, err
	}
	s.commit(st, watch.Modified, after)
	return after, nil
}

func (s *Server) remove(st *store, name string, preconditions metav1.Preconditions) (Object, error) {
	object, err := st.get(name)
	if err != nil {
		return nil, err
	}
	if err := st.check(object, preconditions); err != nil {
		return nil, err
	}
	s.commit(st, watch.Deleted, object)
	return object, nil
}

func (st *store) check(object Object, wanted metav1.Preconditions) error {
	uid, version := object.GetUID(), object.GetResourceVersion()
	if ptr.Deref(wanted.UID, uid) != uid || ptr.Deref(wanted.ResourceVersion, version) != version {
		return apierrors.NewConflict(st.groupResource(), object.GetName(), errors.New("the object has been modified"))
	}
	return nil
}
