package hub

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// SecretError is a fault of the hub, and says nothing against the Secret itself.
type SecretError struct{ text, Remedy string }

func (e SecretError) Error() string { return e.text }

// ReadSecrets reads each Secret from the hub when it is asked for.
func ReadSecrets(hub client.Reader) model.Secrets {
	return func(ctx context.Context, name types.NamespacedName) (map[string]string, error) {
		ctx, cancel := context.WithTimeout(ctx, Timeout)
		defer cancel()
		var secret corev1.Secret
		switch err := hub.Get(ctx, name, &secret); {
		case err == nil:
			data := make(map[string]string, len(secret.Data))
			for key, value := range secret.Data {
				data[key] = string(value)
			}
			return data, nil
		case apierrors.IsNotFound(err), name.Name == "":
			return nil, fmt.Errorf("there is no Secret %s", name)
		case apierrors.IsForbidden(err):
			return nil, SecretError{
				text:   fmt.Sprintf("reading Secret %s on the hub is forbidden", name),
				Remedy: "Grant the permission to get secrets in namespace " + name.Namespace + ".",
			}
		default:
			return nil, SecretError{
				text: fmt.Sprintf("the hub does not hand out Secret %s", name), Remedy: "Check the hub's API server.",
			}
		}
	}
}
