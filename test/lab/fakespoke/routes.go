package fakespoke

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// exchange is one request with the means to answer it.
type exchange struct {
	Request

	server *Server
	http   *http.Request
	reply  http.ResponseWriter
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	route := func(pattern string, kind Kind, answer func(exchange) error) {
		mux.Handle(pattern, s.handler(kind, answer))
	}
	route("GET /api", "", func(e exchange) error {
		return e.sendJSON(http.StatusOK,
			metav1.APIVersions{TypeMeta: metav1.TypeMeta{Kind: "APIVersions"}, Versions: []string{"v1"}})
	})
	route("GET /apis/config.openshift.io/v1/infrastructures/cluster", "", s.serveInfrastructure)
	route("GET /apis/"+clusterAPIGroup, ClusterAPISet, s.serveClusterAPIGroup)
	for kind, st := range s.stores {
		route("GET "+st.path(), kind, s.serveCollection)
		route("POST "+st.path(), kind, s.serveWrite)
		route("PATCH "+st.path()+"/{name}", kind, s.serveWrite)
		route("DELETE "+st.path()+"/{name}", kind, s.serveWrite)
	}
	return mux
}

func (s *Server) handler(kind Kind, answer func(exchange) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		e := exchange{server: s, http: r, reply: w, Request: Request{
			At: time.Now(), Method: r.Method, Path: r.URL.Path, Kind: kind, Name: r.PathValue("name"),
			Watch: r.URL.Query().Get("watch") == "true", Body: string(body),
		}}
		s.mu.Lock()
		s.requests = append(s.requests, e.Request)
		s.mu.Unlock()

		if err = s.suffer(r.Context(), e.Request); err == nil && !s.authenticates(r) {
			err = apierrors.NewUnauthorized("Unauthorized")
		}
		if err == nil {
			err = answer(e)
		}
		if reply, own := errors.AsType[ownReply](err); own {
			reply(w, r)
		} else if err != nil {
			status := statusOf(err)
			_ = e.sendJSON(int(status.Code), status) // The client may have gone.
		}
	}
}

func statusOf(err error) *metav1.Status {
	failure, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		failure = apierrors.NewBadRequest(err.Error())
	}
	status := failure.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	return &status
}

func (e exchange) send(code int, mediaType string, body []byte) error {
	e.reply.Header().Set("Content-Type", mediaType)
	e.reply.WriteHeader(code)
	_, err := e.reply.Write(e.server.rewrite(e.Request, body))
	return err
}

func (e exchange) sendJSON(code int, value any) error {
	return e.send(code, runtime.ContentTypeJSON, must(json.Marshal(value)))
}

func (s *Server) serveInfrastructure(e exchange) error {
	if s.options.InfraID == "" {
		return apierrors.NewNotFound(configv1.Resource("infrastructures"), "cluster")
	}
	return e.sendJSON(http.StatusOK, configv1.Infrastructure{
		TypeMeta:   metav1.TypeMeta{APIVersion: configv1.GroupVersion.String(), Kind: "Infrastructure"},
		ObjectMeta: metav1.ObjectMeta{Name: "cluster"},
		Status:     configv1.InfrastructureStatus{InfrastructureName: s.options.InfraID},
	})
}

func (s *Server) serveCollection(e exchange) error {
	st := s.stores[e.Kind]
	if e.Watch {
		return s.serveWatch(e, st)
	}
	current, version := s.current(st)
	mediaType := st.mediaTypeFor(e.http)
	if mediaType == runtime.ContentTypeJSON { // To decode these would take most of a benchmark's time.
		items := order.Map(current, func(added event) []byte { return st.convert(added.object, mediaType) })
		return e.send(http.StatusOK, mediaType,
			fmt.Appendf(nil, `{"apiVersion":%q,"kind":"%sList","metadata":{"resourceVersion":"%d"},"items":[%s]}`,
				st.GroupVersion(), st.Kind, version, bytes.Join(items, []byte(","))))
	}
	items := make([]runtime.Object, len(current))
	for i, added := range current {
		items[i] = must(st.decode(added.object))
	}
	listKind := st.GroupVersion().WithKind(st.Kind + "List")
	list := must(scheme.New(listKind))
	list.GetObjectKind().SetGroupVersionKind(listKind)
	must(meta.ListAccessor(list)).SetResourceVersion(strconv.FormatInt(version, 10))
	if err := meta.SetList(list, items); err != nil {
		return err
	}
	return e.send(http.StatusOK, mediaType, encode(list, mediaType))
}

func (s *Server) serveWrite(e exchange) (err error) {
	st, code := s.stores[e.Kind], http.StatusOK
	var stored Object
	s.change(func() {
		stored, err = s.write(st, e.Request)
		stored = cmp.Or(s.fault.on(e.Request).WriteAnswer, stored)
	})
	if err != nil {
		return err
	}
	if e.Method == http.MethodPost {
		code = http.StatusCreated
	}
	mediaType := st.mediaTypeFor(e.http)
	return e.send(code, mediaType, encode(stored, mediaType))
}
