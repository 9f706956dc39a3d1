package serve

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/kubernetes"
)

const (
	reviewTimeout = 8 * time.Second
	// allowedFor is how long a withdrawn permission can still work.
	allowedFor    = time.Minute
	allowedTokens = 256
	// reviewsPerSecond bounds what strangers can make us ask of the API server.
	reviewsPerSecond = 20
)

// authorizer asks the API server about each bearer token. The library that does the same, k8s.io/apiserver's
// delegating authorizer, would link CEL, gRPC and OpenTelemetry into the binary.
type authorizer struct {
	cluster kubernetes.Interface
	path    string
	next    http.Handler
	log     logr.Logger

	allowed *cache.LRUExpireCache
	reviews *rate.Limiter
}

// Authorized passes on only the requests whose bearer token may get the non-resource URL path in the cluster.
func Authorized(cluster kubernetes.Interface, path string, next http.Handler, log logr.Logger) http.Handler {
	return &authorizer{
		cluster: cluster, path: path, next: next, log: log,
		allowed: cache.NewLRUExpireCache(allowedTokens), reviews: rate.NewLimiter(reviewsPerSecond, 2*reviewsPerSecond),
	}
}

func (a *authorizer) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	switch code, err := a.check(request); {
	case err != nil:
		a.log.Error(err, "Could not check a scraper's token")
		http.Error(w, "The token could not be checked; the server's log says why.", code)
	case code == http.StatusForbidden:
		http.Error(w, "Forbidden: grant the verb get on the nonResourceURL "+a.path+".", code)
	case code != http.StatusOK:
		http.Error(w, http.StatusText(code), code)
	default:
		a.next.ServeHTTP(w, request)
	}
}

// check returns the HTTP status that the request has earned.
func (a *authorizer) check(request *http.Request) (int, error) {
	words := strings.Fields(request.Header.Get("Authorization"))
	if len(words) != 2 || !strings.EqualFold(words[0], "Bearer") {
		return http.StatusUnauthorized, nil
	}
	digest := sha256.Sum256([]byte(words[1]))
	if _, known := a.allowed.Get(digest); known {
		return http.StatusOK, nil
	}
	if !a.reviews.Allow() {
		return http.StatusTooManyRequests, nil
	}
	code, err := a.review(request.Context(), words[1])
	if code == http.StatusOK {
		a.allowed.Add(digest, nil, allowedFor)
	}
	return code, err
}

func (a *authorizer) review(ctx context.Context, token string) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()
	identity, err := a.cluster.AuthenticationV1().TokenReviews().Create(ctx,
		&authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	if err != nil {
		return http.StatusInternalServerError, fmt.Errorf("creating a TokenReview: %w", err)
	}
	if !identity.Status.Authenticated {
		return http.StatusUnauthorized, nil
	}

	user := identity.Status.User
	question := authorizationv1.SubjectAccessReviewSpec{
		User: user.Username, UID: user.UID, Groups: user.Groups, Extra: map[string]authorizationv1.ExtraValue{},
		NonResourceAttributes: &authorizationv1.NonResourceAttributes{Verb: "get", Path: a.path},
	}
	for key, values := range user.Extra { // OpenShift keeps a token's scopes here.
		question.Extra[key] = authorizationv1.ExtraValue(values)
	}
	access, err := a.cluster.AuthorizationV1().SubjectAccessReviews().Create(ctx,
		&authorizationv1.SubjectAccessReview{Spec: question}, metav1.CreateOptions{})
	if err != nil {
		return http.StatusInternalServerError, fmt.Errorf("creating a SubjectAccessReview: %w", err)
	}
	if !access.Status.Allowed {
		return http.StatusForbidden, nil
	}
	return http.StatusOK, nil
}
