package gate

import (
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"

	"poolkeeper.io/poolkeeper/pkg/gate"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// failures remembers the Nodes whose last write failed, for the status of the rules that it was for.
type failures struct {
	mutex  sync.Mutex
	byNode map[string]failure
	// changed is told of each rule whose failures may have changed.
	changed func(rule string)
}

// failure holds neither the Node nor more of the error than a status can show.
type failure struct {
	rules   sets.Set[string]
	message string
}

func (f *failures) subscribe(changed func(rule string)) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.changed = changed
}

func (f *failures) set(node string, change *gate.Change, err error) {
	const maxMessageBytes = 1024
	failed := failure{rules: sets.New[string](), message: phrase.Clip(err.Error(), maxMessageBytes)}
	for _, step := range change.Steps {
		failed.rules.Insert(step.Rule)
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.byNode == nil {
		f.byNode = map[string]failure{}
	}
	f.notify(node)
	f.byNode[node] = failed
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
		for rule := range failed.rules {
			f.changed(rule)
		}
	}
}

// of returns the rule's failures, as a message for each Node.
func (f *failures) of(rule string) map[string]string {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	messages := map[string]string{}
	for node, failed := range f.byNode {
		if failed.rules.Has(rule) {
			messages[node] = failed.message
		}
	}
	return messages
}
