package lab

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"os"
	"path"
	"slices"
	"strconv"
	"sync/atomic"
)

// auditPolicy records the requests of all but the lab, which is "admin", and the API server itself.
const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived, ResponseStarted]
rules:
- level: None
  users: [admin, "system:apiserver"]
- level: None
  nonResourceURLs: ["*"]
- level: Metadata
`

// Request is a request for a resource, refused or not.
// It is recorded just after its reply, so a watch once it has ended.
type Request struct {
	User string
	// Verb is as in RBAC.
	Verb                                   string
	Resource, Subresource, Namespace, Name string
	Code                                   int
}

// String is the verb, resource and name, as in "patch nodes/status worker", and then the code if it was refused.
func (r Request) String() string {
	text := r.Verb + " " + path.Join(r.Resource, r.Subresource) + " " + r.Name
	if r.Code >= http.StatusMultipleChoices {
		text += " " + strconv.Itoa(r.Code)
	}
	return text
}

type auditLog struct {
	path      string
	forgotten atomic.Int64
}

// auditEvent is the part of an audit.k8s.io Event that a Request is made from.
type auditEvent struct {
	Verb           string
	User           struct{ Username string }
	ObjectRef      struct{ Resource, Subresource, Namespace, Name string }
	ResponseStatus struct{ Code int }
}

// Requests returns what OperatorKubeconfig and ServiceAccounts have asked of the server since ForgetRequests or Reset.
func (s *Server) Requests() ([]Request, error) {
	file, err := os.Open(s.audit.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	lines := bufio.NewReader(io.NewSectionReader(file, s.audit.forgotten.Load(), math.MaxInt64))
	var requests []Request
	for {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return requests, nil
		}
		var event auditEvent
		if err := errors.Join(err, json.Unmarshal(line, &event)); err != nil {
			return nil, err
		}
		object := event.ObjectRef
		requests = append(requests, Request{
			User: event.User.Username, Verb: event.Verb, Code: event.ResponseStatus.Code,
			Resource: object.Resource, Subresource: object.Subresource, Namespace: object.Namespace, Name: object.Name,
		})
	}
}

// Writes returns the Requests that are not reads. Events and Leases are among them.
func (s *Server) Writes() ([]Request, error) {
	requests, err := s.Requests()
	return slices.DeleteFunc(requests,
		func(r Request) bool { return r.Verb == "get" || r.Verb == "list" || r.Verb == "watch" }), err
}

// ForgetRequests starts the record afresh.
func (s *Server) ForgetRequests() error {
	info, err := os.Stat(s.audit.path)
	if err == nil {
		s.audit.forgotten.Store(info.Size())
	}
	return err
}
