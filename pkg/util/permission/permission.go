// Package permission makes a refusal by the API server say what to grant.
package permission

import (
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Name adds the remedy to an error that is Forbidden, and returns any other as it is.
func Name(err error, verbAndResource string) error {
	if !apierrors.IsForbidden(err) {
		return err
	}
	return fmt.Errorf("%w: grant the permission to %s", err, verbAndResource)
}
