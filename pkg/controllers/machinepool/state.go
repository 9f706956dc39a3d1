package machinepool

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/reconcile"
)

// poolState is what is kept of a pool between its passes.
type poolState struct {
	// memory is only for the pool's own passes, and machines is what the last of them counted.
	memory      *reconcile.Memory
	machines    *reconcile.MachineCounts
	editedUntil time.Time
	// woken is true if something besides the pool itself has changed since its last pass began.
	woken bool
}

// poolStates is safe for concurrent use.
type poolStates struct {
	mu     sync.Mutex
	byPool map[types.NamespacedName]poolState
}

func (s *poolStates) get(key types.NamespacedName) poolState {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byPool[key]
}

func (s *poolStates) update(key types.NamespacedName, change func(*poolState)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	state := s.byPool[key]
	if change(&state); state == (poolState{}) {
		delete(s.byPool, key)
	} else {
		s.byPool[key] = state
	}
}

// beginPass takes the pool's wake, if it has one.
func (s *poolStates) beginPass(key types.NamespacedName) (memory *reconcile.Memory, woken bool) {
	s.update(key, func(state *poolState) {
		if state.memory == nil {
			state.memory = &reconcile.Memory{}
		}
		memory, woken, state.woken = state.memory, state.woken, false
	})
	return memory, woken
}
