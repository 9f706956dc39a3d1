package wire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// addFunc takes the items of a page, and can end the reading with an error.
type addFunc = func(model.Object) error

// pageHeader is a page without its items.
type pageHeader struct {
	metav1.ListMeta

	kind string
}

// Page fails unless the page is whole and says what it is, so that nothing else is taken for an empty list.
func (r Reader) Page(body io.Reader, add addFunc) (metav1.ListMeta, error) {
	reply, decode := r.codec.pageReaders.Get().(*bufio.Reader), r.decodeJSONPage
	reply.Reset(limitReply(body))
	defer func() {
		reply.Reset(nil)
		r.codec.pageReaders.Put(reply)
	}()
	if start, _ := reply.Peek(len(protobufPrefix)); string(start) == protobufPrefix && r.kind == model.KindNode {
		decode = r.decodeNodePage
	}
	page, err := decode(reply, func(item model.Object) error {
		if !isIdentified(item) {
			return ErrGarbled
		}
		return add(item)
	})
	_, syntactic := errors.AsType[*jsontext.SyntacticError](err)
	_, semantic := errors.AsType[*json.SemanticError](err)
	misnamed := err == nil && (page.kind != apiKind(r.kind)+"List" || page.ResourceVersion == "")
	if !IsTooLarge(err) && (syntactic || semantic || misnamed) {
		err = ErrGarbled
	}
	return page.ListMeta, err
}

// decodeJSONPage holds one item at a time, so that a bad one costs only itself and a large page little memory.
func (r Reader) decodeJSONPage(reply *bufio.Reader, add addFunc) (page pageHeader, err error) {
	window := limitObject(reply)
	in := jsontext.NewDecoder(window, r.codec.jsonOptions)
	item := func() error {
		window.limit = in.InputOffset() + maxEventBytes
		encoded, err := in.ReadValue()
		if err != nil {
			return err
		}
		window.limit = in.InputOffset() + maxEventBytes
		defer r.codec.serializeLarge(encoded)()
		object, err := r.codec.decodeObject(r.kind, encoded)
		if err != nil {
			return err
		}
		return add(object)
	}
	err = eachElement(in, '{', '}', func() error {
		switch name, err := in.ReadToken(); {
		case err != nil:
			return err
		case name.String() == "kind":
			return json.UnmarshalDecode(in, &page.kind)
		case name.String() == "metadata":
			return json.UnmarshalDecode(in, &page.ListMeta)
		case name.String() == "items" && in.PeekKind() != 'n':
			return eachElement(in, '[', ']', item)
		default:
			return in.SkipValue()
		}
	})
	return page, err
}

// eachElement reads a JSON object or array, of which read takes one member or item at a time.
func eachElement(in *jsontext.Decoder, begin, end jsontext.Kind, read func() error) error {
	token, err := in.ReadToken()
	if err == nil && token.Kind() != begin {
		return ErrGarbled
	}
	for err == nil && in.PeekKind() != end {
		err = read()
	}
	if err == nil {
		_, err = in.ReadToken()
	}
	return err
}

// decodeNodePage does the same for protobuf.
func (r Reader) decodeNodePage(reply *bufio.Reader, add addFunc) (page pageHeader, err error) {
	raw := r.codec.borrowBuffer()
	defer r.codec.buffers.Put(raw)
	hold := func(value io.Reader) error {
		raw.Reset()
		_, err := raw.ReadFrom(limitObject(value))
		return err
	}
	ofList := func(number protowire.Number, value io.Reader) error {
		switch err := hold(value); {
		case err != nil:
			return err
		case number == listItems:
			defer r.codec.serializeLarge(raw.Bytes())()
			return add(r.nodes.decodeNode(watch.Added, raw.Bytes()))
		case number == listMetadata && page.Unmarshal(raw.Bytes()) != nil:
			return ErrGarbled
		default:
			return nil
		}
	}
	_, _ = reply.Discard(len(protobufPrefix)) // It has been seen.
	err = eachField(reply, func(number protowire.Number, value io.Reader) (err error) {
		switch number {
		case envelopeType:
			err = hold(value)
			page.kind = string(valueOf(raw.Bytes(), typeKind))
		case envelopeRaw:
			err = eachField(bufio.NewReaderSize(value, binary.MaxVarintLen64), ofList)
		}
		return err
	})
	return page, err
}
