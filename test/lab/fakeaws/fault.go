package fakeaws

import (
	"cmp"
	"maps"
	"net/http"
)

// Fault is a way for calls to fail.
type Fault int

// The faults. Each service words them with its own error code.
const (
	Healthy Fault = iota
	Throttle
	Denied
	AuthFailure
	// Hang never answers; the caller's deadline ends the call.
	Hang
)

// faultScope is a caller and an action, or all of its actions if that is empty.
type faultScope struct{ caller, action string }

// SetFault makes the calls of one caller fail until it is set to Healthy. The caller is an access key,
// or a role's ARN for all the keys that STS issues for it. With actions, only those fail.
// It replaces the caller's earlier fault.
func (s *Server) SetFault(caller string, fault Fault, actions ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.DeleteFunc(s.faults, func(scope faultScope, _ Fault) bool { return scope.caller == caller })
	if len(actions) == 0 {
		actions = []string{""}
	}
	for _, action := range actions {
		s.faults[faultScope{caller, action}] = fault
	}
}

func (s *state) faultOf(caller, action string) Fault {
	return cmp.Or(s.faults[faultScope{caller, action}], s.faults[faultScope{caller: caller}])
}

func (f Fault) errorFrom(service string) *apiError {
	const (
		throttled = "Request limit exceeded."
		denied    = "You are not authorized to perform this operation."
		unknown   = "AWS was not able to validate the provided access credentials"
	)
	return map[string]map[Fault]*apiError{
		serviceEC2: {
			Throttle:    {http.StatusServiceUnavailable, "RequestLimitExceeded", throttled},
			Denied:      {http.StatusForbidden, "UnauthorizedOperation", denied},
			AuthFailure: {http.StatusUnauthorized, "AuthFailure", unknown},
		},
		serviceSTS: {
			Throttle:    badRequest("Throttling", throttled),
			Denied:      {http.StatusForbidden, "AccessDenied", denied},
			AuthFailure: {http.StatusForbidden, "InvalidClientTokenId", unknown},
		},
		serviceSSM: {
			Throttle:    badRequest("ThrottlingException", throttled),
			Denied:      badRequest("AccessDeniedException", denied),
			AuthFailure: badRequest("UnrecognizedClientException", unknown),
		},
	}[service][f]
}
