package pass

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAShrinkNeedsAViewThatShowsEveryEarlierOne(t *testing.T) {
	var locks shrinkLocks
	before := locks.ended("a")
	assert.True(t, locks.tryLock("a", before))
	during := locks.ended("a")
	assert.False(t, locks.tryLock("a", during), "another is under way")
	assert.True(t, locks.tryLock("b", locks.ended("b")), "another cluster")

	locks.unlock("a")
	assert.False(t, locks.tryLock("a", before))
	assert.False(t, locks.tryLock("a", during))
	assert.True(t, locks.tryLock("a", locks.ended("a")))
}
