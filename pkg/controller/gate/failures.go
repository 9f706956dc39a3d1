package gate

import (
	"sync"

	"poolkeeper.io/poolkeeper/pkg/gate"
)

// failures remembers the Nodes whose last write failed, for the status of the rules that it was for.
type failures struct {
	mutex  sync.Mutex
	byNode map[string]failure
	// changed is told of each rule whose failures may have changed.
	changed func(rule string)
}

type failure struct {
	change  *gate.Change
	message string
}

func (f *failures) subscribe(changed func(rule string)) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.changed = changed
}

func (f *failures) set(node string, change *gate.Change, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.byNode == nil {
		f.byNode = map[string]failure{}
	}
	f.notify(node)
	f.byNode[node] = failure{change, err.Error()}
	f.notify(node)
}

func (f *failures) clear(node string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.notify(node)
	delete(f.byNode, node)
}

func (f *failures) notify(node string) {
	if failed, found := f.byNode[node]; found && f.changed != nil {
		for _, step := range failed.change.Steps {
			f.changed(step.Rule)
		}
	}
}

// of returns the rule's failures, as a message for each Node.
func (f *failures) of(rule string) map[string]string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	messages := map[string]string{}
	for node, failed := range f.byNode {
		if failed.change.Concerns(rule) {
			messages[node] = failed.message
		}
	}
	return messages
}
