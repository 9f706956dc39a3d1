package order

import "time"

// IfAfter returns the time while it is still to come, and zero from then on.
func IfAfter(t, now time.Time) time.Time {
	if t.After(now) {
		return t
	}
	return time.Time{}
}
