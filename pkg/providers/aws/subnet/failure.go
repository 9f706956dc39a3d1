package subnet

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
)

// The results of a call, as metrics count them.
const (
	resultOK        = "ok"
	resultThrottled = "throttled"
	resultDenied    = "denied"
	resultError     = "error"
	// resultOverBudget is a call that poolkeeper itself held back.
	resultOverBudget = "over_budget"
)

// failure is a failed call without the SDK's own text, which holds a request ID and may quote credentials.
type failure struct {
	action, cause, result string
}

func (f *failure) Error() string { return fmt.Sprintf("%s failed: %s", f.action, f.cause) }

// blamesQuestion tells whether EC2 has found fault with something that it was asked, and so may answer the rest.
func blamesQuestion(err error) bool {
	f, called := errors.AsType[*failure](err)
	return called && !isDenied(f) && strings.HasPrefix(f.action, "Describe") &&
		(strings.HasPrefix(f.cause, "Invalid") ||
			slices.Contains([]string{"FilterLimitExceeded", "MalformedQueryString", "ValidationError"}, f.cause))
}

// rejectsFilters tells whether it is the filters themselves that are at fault, so that they can never match.
func rejectsFilters(f *failure) bool {
	return blamesQuestion(f) && slices.Contains(
		[]string{"InvalidParameterValue", "InvalidFilter", "FilterLimitExceeded", "InvalidCharacter"}, f.cause)
}

func classify(action string, err error) *failure {
	f := &failure{action: action, result: resultError}
	// Getting credentials can be a call of its own, wrapped in the one that needed them.
	for inner := err; inner != nil; inner = errors.Unwrap(inner) {
		if operation, ok := errors.AsType[*smithy.OperationError](inner); ok {
			f.action = operation.Operation()
		}
	}
	api, answered := errors.AsType[smithy.APIError](err)
	_, unconnected := errors.AsType[*net.OpError](err)
	switch {
	case answered:
		f.cause = api.ErrorCode()
		if _, throttled := retry.DefaultThrottleErrorCodes[f.cause]; throttled {
			f.result = resultThrottled
		} else if isDenial(f.cause) {
			f.result = resultDenied
		}
	case errors.Is(err, context.DeadlineExceeded):
		f.cause = fmt.Sprintf("no answer within %s", callTimeout)
	case unconnected:
		f.cause = "the endpoint cannot be reached"
	case strings.Contains(err.Error(), "get credentials"):
		f.cause, f.result = "no credentials could be obtained", resultDenied
	default:
		f.cause = "no valid reply"
	}
	return f
}

// isDenied tells the failures that last until someone changes the credentials, their policy or the endpoint.
func isDenied(err error) bool {
	f, called := errors.AsType[*failure](err)
	return !called || f.result == resultDenied ||
		slices.Contains([]string{"InvalidAction", "UnsupportedOperation"}, f.cause)
}

func isDenial(code string) bool {
	return slices.Contains([]string{
		"AccessDenied", "AuthFailure", "Blocked", "ExpiredToken", "InvalidClientTokenId", "InvalidIdentityToken",
		"OptInRequired", "RequestExpired", "SignatureDoesNotMatch", "UnauthorizedOperation",
	}, code)
}

// Remedy says what to do about a failed look-up.
func Remedy(err error) string {
	switch f, called := errors.AsType[*failure](err); {
	case !called:
		return "Correct the cluster's AWS credentials; a change is picked up at once."
	case f.result == resultDenied:
		return "Check the cluster's AWS credentials and their IAM policy; a changed Secret is picked up at once."
	case f.result == resultOverBudget:
		return "The limit is poolkeeper's and not AWS's. The look-up is retried with back-off; if this lasts, " +
			"give the account's clusters fewer changes at once."
	case f.result == resultThrottled:
		return "The look-up is retried with back-off; if this lasts, find what else uses up the account's API rate."
	default:
		return "The look-up is retried with back-off; if this lasts, check the region and the hub's route to AWS."
	}
}
