// Package order orders, filters and converts lists and times, where the standard library does not.
package order

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"
)

// TrueFirst is a comparison for sorting.
func TrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	default:
		return 1
	}
}

// Earliest skips zero times, which stand for "never" or "not known". It is zero only if all are.
func Earliest(times ...time.Time) (earliest time.Time) {
	for _, t := range times {
		if earliest.IsZero() || (!t.IsZero() && t.Before(earliest)) {
			earliest = t
		}
	}
	return earliest
}

// Latest is zero only if all the times are.
func Latest(times ...time.Time) (latest time.Time) {
	for _, t := range times {
		if t.After(latest) {
			latest = t
		}
	}
	return latest
}

// IfAfter returns the time while it is still to come, and zero from then on.
func IfAfter(t, now time.Time) time.Time {
	if t.After(now) {
		return t
	}
	return time.Time{}
}

// OlderVersion compares resource versions. It is false for those that cannot be compared.
func OlderVersion(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return err == nil && order < 0
}

// Distinct keeps only the first of equal items.
func Distinct[T comparable](items []T) []T {
	seen := make(map[T]bool, len(items))
	var distinct []T
	for _, item := range items {
		if !seen[item] {
			seen[item] = true
			distinct = append(distinct, item)
		}
	}
	return distinct
}

// Sorted returns the items of all the lists in ascending order, each once.
func Sorted[T cmp.Ordered](lists ...[]T) []T {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

// Map converts each item. It never returns nil, so that an empty list is not null in JSON.
func Map[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// Keep returns a copy with only the items that fit.
func Keep[S ~[]T, T any](items S, fits func(T) bool) S {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !fits(item) })
}
