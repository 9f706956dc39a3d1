package tolerant

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// List is the list of a registered type.
type List[T any] struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []T `json:"items"`
}

// DeepCopyObject implements runtime.Object.
func (l *List[T]) DeepCopyObject() runtime.Object {
	copied := &List[T]{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy(), Items: make([]T, len(l.Items))}
	for i := range l.Items {
		item := any(&l.Items[i]).(runtime.Object).DeepCopyObject()
		copied.Items[i] = *any(item).(*T)
	}
	return copied
}

// object is a pointer to a type that can be registered.
type object[T any] interface {
	*T
	runtime.Object
}

// Register makes T and List[T] the types of a kind and its list.
func Register[T any, P object[T]](scheme *runtime.Scheme, kind schema.GroupVersionKind) {
	scheme.AddKnownTypeWithName(kind, P(new(T)))
	scheme.AddKnownTypeWithName(kind.GroupVersion().WithKind(kind.Kind+"List"), &List[T]{})
	metav1.AddToGroupVersion(scheme, kind.GroupVersion())
}
