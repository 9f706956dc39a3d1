package spoke

import (
	"bytes"
	"encoding/binary"
	"io"
	"net"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"poolkeeper.io/poolkeeper/test/pooltest"
)

// trickle hands over its bytes in pieces of any size, as a network does.
type trickle struct {
	net.Conn

	rest  *bytes.Buffer
	piece func() int
}

func (c trickle) Read(into []byte) (int, error) { return c.rest.Read(into[:min(len(into), c.piece())]) }

func TestNoReadRunsPastATLSRecordAndNoByteIsLost(t *testing.T) {
	pooltest.Check(t, func(t *rapid.T) {
		var sent []byte
		ends := map[int]bool{}
		for i, length := range rapid.SliceOfN(rapid.IntRange(0, 1500), 1, 6).Draw(t, "records") {
			sent = binary.BigEndian.AppendUint16(append(sent, 23, 3, 3), uint16(length))
			sent = append(sent, bytes.Repeat([]byte{byte(i)}, length)...)
			ends[len(sent)] = true
		}
		size := func() int { return rapid.IntRange(1, 2000).Draw(t, "size") }
		socket := newRecordSocket(trickle{rest: bytes.NewBuffer(sent), piece: size})

		var received []byte
		for len(received) < len(sent) {
			into := make([]byte, size())
			n, err := socket.Read(into)
			require.NoError(t, err)
			received = append(received, into[:n]...)
			delete(ends, len(received))
		}
		require.Equal(t, sent, received)
		require.Empty(t, ends, "a read has run past these")
		_, err := socket.Read(make([]byte, 1))
		require.ErrorIs(t, err, io.EOF)
	})
}
