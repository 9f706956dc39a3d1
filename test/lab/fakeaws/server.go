// Package fakeaws is an in-process stand-in for the parts of EC2, STS and SSM that poolkeeper calls.
// It speaks their wire protocols on loopback, so the real SDK does the signing, retrying and paging.
//
// It is one account. Any access key is let in and signatures are not checked, but a key that
// STS issued works only with its session token. Every method is safe for concurrent use.
package fakeaws

import (
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// The account, and the region whose zones a to d exist from the start.
const (
	Account = "123456789012"
	Region  = "us-west-2"
)

// Server is the stand-in. Give its URL to the SDK as AWS_ENDPOINT_URL or BaseEndpoint.
type Server struct {
	URL string

	http *httptest.Server
	stop context.CancelFunc

	mu sync.Mutex
	state
}

// state is all that Reset forgets.
type state struct {
	network    network
	roles      map[string]Role
	sessions   map[string]session
	parameters map[string]Parameter
	faults     map[string]Fault
	paging     Paging
	calls      []Call
}

// Call is one request. Each retry and each page is a call of its own.
type Call struct {
	Action    string
	Region    string
	AccessKey string
	// RoleARN is the role that STS issued AccessKey for, if it did.
	RoleARN string
}

// request is a call with what its handler needs besides.
type request struct {
	Call
	service      string
	sessionToken string
	body         []byte
	// params is the form of an EC2 or STS request.
	params url.Values
}

// Start serves on a free loopback port until Close.
func Start() *Server {
	ctx, stop := context.WithCancel(context.Background())
	s := &Server{stop: stop}
	s.Reset()
	s.http = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.serve(w, r, ctx.Done())
	}))
	s.URL = s.http.URL
	return s
}

// Close ends the calls that hang and stops the server.
func (s *Server) Close() {
	s.stop()
	s.http.Close()
}

// Reset puts everything back as Start left it.
func (s *Server) Reset() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state = state{
		network:    newNetwork(),
		roles:      map[string]Role{},
		sessions:   map[string]session{},
		parameters: map[string]Parameter{},
		faults:     map[string]Fault{},
	}
}

// Calls returns the requests so far, oldest first, the failed ones too.
func (s *Server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Count returns how many calls were for one of the actions, or for any if none is given.
func (s *Server) Count(actions ...string) int {
	count := 0
	for _, call := range s.Calls() {
		if len(actions) == 0 || slices.Contains(actions, call.Action) {
			count++
		}
	}
	return count
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request, closed <-chan struct{}) {
	req, err := parseRequest(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	fault := s.admit(&req)
	if fault == Hang {
		select {
		case <-r.Context().Done():
			return
		case <-closed:
			panic(http.ErrAbortHandler)
		}
	}
	if fault != Healthy {
		writeError(w, req.service, fault.errorFrom(req.service))
		return
	}
	reply, failure := s.answer(req)
	if failure != nil {
		writeError(w, req.service, failure)
		return
	}
	writeReply(w, req.service, http.StatusOK, rand.Text(), reply)
}

// admit records the call and says how it is to be treated.
func (s *Server) admit(req *request) Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	issued, isIssued := s.sessions[req.AccessKey]
	req.RoleARN = issued.roleARN
	s.calls = append(s.calls, req.Call)

	unsigned := req.AccessKey == "" && req.Action != assumeRoleWithWebIdentity
	if unsigned || isIssued && issued.token != req.sessionToken {
		return AuthFailure
	}
	if fault := s.faults[req.AccessKey]; fault != Healthy || !isIssued {
		return fault
	}
	return s.faults[issued.roleARN]
}

func (s *Server) answer(req request) (any, *apiError) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch req.Action {
	case "DescribeSubnets":
		return s.describeSubnets(req)
	case "DescribeRouteTables":
		return s.describeRouteTables(req)
	case "DescribeAvailabilityZones":
		return s.describeAvailabilityZones(req)
	case "AssumeRole", assumeRoleWithWebIdentity:
		return s.assumeRole(req)
	case "GetParametersByPath":
		return s.getParametersByPath(req)
	default:
		return nil, badRequest("InvalidAction", "The action "+req.Action+" is not valid for this web service.")
	}
}

func parseRequest(r *http.Request) (request, error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return request{}, err
	}
	// The one call that is not signed, and so names no service, is STS's.
	req := request{service: serviceSTS, sessionToken: r.Header.Get("X-Amz-Security-Token"), body: body}
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	if scope := strings.Split(credential, "/"); len(scope) >= 4 {
		req.AccessKey, req.Region, req.service = scope[0], scope[2], scope[3]
	}
	if action, ok := strings.CutPrefix(r.Header.Get("X-Amz-Target"), "AmazonSSM."); ok {
		req.service, req.Action = serviceSSM, action
		return req, nil
	}
	req.params, err = url.ParseQuery(string(body))
	req.Action = req.params.Get("Action")
	return req, err
}
