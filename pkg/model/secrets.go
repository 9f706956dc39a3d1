package model

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
)

// Secrets returns the data of a Secret on the hub. The text of its error is for users, and names the Secret.
type Secrets func(context.Context, types.NamespacedName) (map[string][]byte, error)
