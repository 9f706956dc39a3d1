package model

import (
	"time"
)

// ObservedRevision is the condition by which a pool says which revision its sets follow, while changes are staged.
const ObservedRevision = "ObservedRevision"

// ChangePending is the reason of UpToDate while a change waits.
const ChangePending = "ChangePending"

// The reasons of Progressing while a change waits.
const (
	AwaitingTurn     = "AwaitingTurn"
	AwaitingApproval = "AwaitingApproval"
	RolloutPaused    = "RolloutPaused"
	OutsideWindow    = "OutsideWindow"
	RolloutAbandoned = "RolloutAbandoned"
)

// Wait is why a pool may not begin its turn: one of those reasons, and a message.
type Wait struct{ Reason, Message string }

// Turn is what the stages let one pass do. The zero value is for a hub on which nothing is staged.
type Turn struct {
	// Revision is that of the pool as it is, and Applied the one that its sets follow, if that is known.
	Revision, Applied string
	// Record is the value of annotations.Revision for the pool's sets. Where it is empty, they lose theirs.
	Record string
	// IsPreview is true for a command, which shows a change as its turn will make it, and leaves the record alone.
	IsPreview bool
	// Begun is true while the pool has its turn, which ends after Soak.
	Begun bool
	Soak  time.Duration

	// Held is true while a change waits. The scene's pool is then the one that the sets follow.
	Held bool
	// Reverts is true if that change leads back to the revision before.
	Reverts bool
	// Undecided is true if it is held only until a look-up tells whether the edit is a change.
	Undecided bool
	// Wait is zero if the pool has begun, or needs no turn.
	Wait Wait
	// Paused lets no step begin, also in a pool that needs no turn.
	Paused bool

	// KeepsTemplates leaves the sets and running Machines as they are, but for their number and any fallback.
	// CreatesNothing is for when it is not known what a new set would be without the change.
	KeepsTemplates, CreatesNothing bool
}
