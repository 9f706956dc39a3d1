package spoke

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"syscall"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke/mirror"
	"poolkeeper.io/poolkeeper/pkg/spoke/wire"
)

// statusCode is the HTTP status of the answer that an error stands for, or zero if there was none.
func statusCode(err error) int {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return int(status.Status().Code)
	}
	return 0
}

// errListing marks a failure to list or watch. It does not name the kind: of several, any may fail first.
var errListing = errors.New("listing")

func listError(err error) error { return errors.Join(errListing, err) }

func (c *client) unreachable(err error) *problem.Problem {
	if wire.IsTooLarge(err) {
		return problem.New(problem.ClusterTooLarge, "The cluster at %s is too large: %s.", c.host, describe(err)).
			Fix("Remove its oversized or surplus MachineSets, Machines or Nodes, " +
				"or for memory raise --max-spoke-memory; " +
				"the connection is retried with back-off.")
	}
	what := "cannot be used"
	if errors.Is(err, errListing) && statusCode(err) != 0 {
		what = "does not list its MachineSets, Machines or Nodes"
	}
	remedy := "Check the cluster's control plane and the hub's route to it; the connection is retried with back-off."
	if code := statusCode(err); code == http.StatusUnauthorized || code == http.StatusForbidden {
		remedy = "Put valid admin credentials into the kubeconfig Secret; a change is picked up at once."
	}
	return problem.New(problem.ClusterUnreachable, "The API server at %s %s: %s.",
		c.host, what, describe(err)).Fix(remedy)
}

// describe words a failure so that one fault always reads the same. It quotes no reply:
// whoever writes the kubeconfig chooses the server, and must not get to read the hub's network.
func describe(err error) string {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, unresolved := errors.AsType[*net.DNSError](err)
	network, _ := errors.AsType[net.Error](err)
	tooLarge, _ := errors.AsType[wire.TooLargeError](err)
	switch code := statusCode(err); {
	case tooLarge != "":
		return string(tooLarge)
	case errors.Is(err, wire.ErrGarbled), errors.Is(err, wire.ErrWatchBroken):
		return wire.ErrGarbled.Error()
	case code != 0:
		return fmt.Sprintf("it answers %d %s", code, http.StatusText(code))
	case untrusted:
		return "its TLS certificate has expired, is for another name, or is not signed by the kubeconfig's CA"
	case unresolved:
		return "its name does not resolve"
	case errors.Is(err, syscall.ECONNREFUSED):
		return "connection refused"
	case errors.Is(err, context.DeadlineExceeded), network != nil && network.Timeout():
		return mirror.NoAnswer
	default:
		return "the connection fails"
	}
}
