package spoke

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestSpokesThatHangKeepTheirSlotsOnlyBrieflyAndHoldUpNoUrgentOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, began := newSlots(), time.Now()
		for range cap(s.usual) {
			assert.True(t, s.take(t.Context(), nil, dialHold).extend(listHold))
		}
		isUrgent := make(chan struct{})
		time.AfterFunc(time.Second, func() { close(isUrgent) })

		place := s.take(t.Context(), isUrgent, dialHold)
		assert.Equal(t, time.Second, time.Since(began))
		place.giveBack()
		place.giveBack()
		assert.Empty(t, s.urgent)

		place = s.take(t.Context(), nil, dialHold)
		assert.Equal(t, listHold, time.Since(began))

		time.Sleep(dialHold)
		synctest.Wait()
		assert.False(t, place.extend(listHold), "a slot that has lapsed")
		assert.Empty(t, s.usual)
	})
}
