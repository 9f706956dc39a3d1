package status

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/model"
)

func (b *builder) generation() string { return strconv.FormatInt(b.pool.Generation, 10) }

func (b *builder) setObservedGeneration() {
	b.set(model.ObservedGeneration, corev1.ConditionTrue, "Reconciled", b.generation())
}

// readyBeforeEdit tells whether the stored Ready=True is about an older spec. It must not pass for that of the new one.
func (b *builder) readyBeforeEdit() bool {
	observed := b.get(model.ObservedGeneration).Message
	return b.get(model.Ready).Status == corev1.ConditionTrue && observed != "" && observed != b.generation()
}
