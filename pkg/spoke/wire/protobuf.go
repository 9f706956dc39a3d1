package wire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// protoField is one field of a protobuf message, with its tag.
type protoField struct {
	number protowire.Number
	whole  []byte
}

// value returns a string or a nested message.
func (f protoField) value() []byte {
	_, _, tagSize := protowire.ConsumeTag(f.whole)
	value, _ := protowire.ConsumeBytes(f.whole[tagSize:])
	return value
}

// fieldsOf stops at the first field that is malformed.
func fieldsOf(message []byte) iter.Seq[protoField] {
	return func(yield func(protoField) bool) {
		for len(message) > 0 {
			number, _, size := protowire.ConsumeField(message)
			if size < 0 || !yield(protoField{number: number, whole: message[:size]}) {
				return
			}
			message = message[size:]
		}
	}
}

// valueOf returns the value of the first field with that number, or nil.
func valueOf(message []byte, number protowire.Number) []byte {
	for f := range fieldsOf(message) {
		if f.number == number {
			return f.value()
		}
	}
	return nil
}

func isWellFormed(message []byte) bool {
	rest := len(message)
	for f := range fieldsOf(message) {
		rest -= len(f.whole)
	}
	return rest == 0
}

// eachField reads a message that is too large to hold, and whose fields are all strings or messages.
// Reading a value fails if the stream ends before it does.
func eachField(in *bufio.Reader, read func(protowire.Number, io.Reader) error) error {
	for {
		if _, err := in.Peek(1); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		tag, tagErr := binary.ReadUvarint(in)
		size, sizeErr := binary.ReadUvarint(in)
		number, kind := protowire.DecodeTag(tag)
		if tagErr != nil || sizeErr != nil || kind != protowire.BytesType || size > math.MaxInt32 {
			return ErrGarbled
		}
		value := &fieldReader{io.LimitedReader{R: in, N: int64(size)}}
		if err := read(number, value); err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, value); err != nil {
			return err
		}
	}
}

type fieldReader struct{ rest io.LimitedReader }

func (r *fieldReader) Read(into []byte) (int, error) {
	n, err := r.rest.Read(into)
	if errors.Is(err, io.EOF) && r.rest.N > 0 {
		err = ErrGarbled
	}
	return n, err
}
