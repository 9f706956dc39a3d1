package mirror

import (
	"strconv"
	"testing"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// BenchmarkNodeEvents takes the same time for each Node at any size.
func BenchmarkNodeEvents(b *testing.B) {
	for _, size := range []int{100, 10_000} {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			m := New()
			for i := range size {
				m[model.KindMachine].put(&model.Machine{Meta: model.Meta{Name: strconv.Itoa(i)}, Node: strconv.Itoa(i)})
			}
			for b.Loop() {
				m.Concerns(Event{After: &model.Node{Meta: model.Meta{Name: "1"}}}, Pool{Name: "worker"})
			}
		})
	}
}
