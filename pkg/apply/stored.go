package apply

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// notKeptError is a write that the spoke accepted, and stored with other values.
type notKeptError struct{ *problem.Problem }

func (e notKeptError) Unwrap() error { return e.Problem }

// write makes one change, and believes the spoke's reply over the plan.
func write(ctx context.Context, writer spoke.Writer, change model.Change) result {
	stored, err := writer.Write(ctx, change)
	if err != nil {
		return result{err: err}
	}
	made := change
	made.After = stored
	lost := notKept(change, made.After)
	if len(lost) == 0 {
		return result{made: &made}
	}
	r := result{err: notKeptError{problem.New(model.SyncFailure(change.Object().Kind()),
		"The cluster accepts the write to %s but does not keep %s.", change.Subject(), phrase.List(lost)).
		Fix("Find the mutating admission webhook or policy that undoes it, or make the pool agree with it; " +
			"the write is retried with back-off.")}}
	if len(made.Edits()) > 0 {
		r.made = &made
	}
	return r
}

// notKept names the fields that a change sets or removes, and that the stored object has otherwise.
// What a webhook adds, or fills in where the change gives no value, is not among them.
func notKept(change model.Change, stored model.Object) []string {
	departures := map[string]string{}
	for _, edit := range (model.Change{Before: change.After, After: stored}).Edits() {
		departures[edit.Field] = edit.After
	}
	if len(departures) == 0 {
		return nil
	}
	// An addition to a list can shift the other items.
	present := map[model.Edit]bool{}
	for _, value := range (model.Change{After: stored}).Edits() {
		present[withoutIndexes(value)] = true
	}
	var lost []string
	for _, edit := range change.Edits() {
		value, departs := departures[edit.Field]
		switch {
		case !departs, present[withoutIndexes(edit)]:
		case isUnset(edit) && (value != edit.Before || value == ""):
		case isProviderSpec(edit) && value == "" && (edit.After == "false" || edit.After == "0"):
		default:
			lost = append(lost, edit.Field)
		}
	}
	return lost
}

func isProviderSpec(edit model.Edit) bool { return strings.HasPrefix(edit.Field, "providerSpec") }

// isUnset tells whether an edit leaves a field open to defaulting. An empty label or taint is a value like any other.
func isUnset(edit model.Edit) bool {
	return edit.After == "" || (isProviderSpec(edit) && slices.Contains([]string{`""`, "{}"}, edit.After))
}

var listIndex = regexp.MustCompile(`\[\d+]`)

func withoutIndexes(edit model.Edit) model.Edit {
	return model.Edit{Field: listIndex.ReplaceAllString(edit.Field, "[]"), After: edit.After}
}
