package annotations

import (
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"slices"
	"strings"
)

// ChangeID names one revision of one pool, which is given as namespace/name.
func ChangeID(pool, revision string) string {
	sum := sha256.Sum256([]byte(pool + " " + revision))
	return base64.RawURLEncoding.EncodeToString(sum[:6])
}

// ChangeIDs is a set, stored with spaces between its members.
type ChangeIDs map[string]bool

// MarshalText implements encoding.TextMarshaler.
func (ids ChangeIDs) MarshalText() ([]byte, error) {
	return []byte(strings.Join(slices.Sorted(maps.Keys(ids)), " ")), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (ids *ChangeIDs) UnmarshalText(text []byte) error {
	*ids = ChangeIDs{}
	for id := range strings.FieldsSeq(string(text)) {
		(*ids)[id] = true
	}
	return nil
}

// Add also works on a set that is nil.
func (ids *ChangeIDs) Add(id string) {
	if *ids == nil {
		*ids = ChangeIDs{}
	}
	(*ids)[id] = true
}
