package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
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

// DecodePage fails unless the page is whole and says what it is, so that nothing else is taken for an empty list.
func (c *Codec) DecodePage(body io.Reader, kind model.Kind, add addFunc) (metav1.ListMeta, error) {
	reply, decode := bufio.NewReader(limitReply(body)), c.decodeJSONPage
	if start, _ := reply.Peek(len(protobufPrefix)); string(start) == protobufPrefix && kind == model.KindNode {
		decode = c.decodeNodePage
	}
	page, err := decode(reply, kind, func(item model.Object) error {
		if !isIdentified(item) {
			return ErrGarbled
		}
		return add(item)
	})
	_, syntactic := errors.AsType[*jsontext.SyntacticError](err)
	_, semantic := errors.AsType[*json.SemanticError](err)
	misnamed := err == nil && (page.kind != apiKind(kind)+"List" || page.ResourceVersion == "")
	if !IsTooLarge(err) && (syntactic || semantic || misnamed) {
		err = ErrGarbled
	}
	return page.ListMeta, err
}

// decodeJSONPage holds one item at a time, so that a bad one costs only itself and a large page little memory.
func (c *Codec) decodeJSONPage(reply io.Reader, kind model.Kind, add addFunc) (page pageHeader, err error) {
	window := limitObject(reply)
	in := jsontext.NewDecoder(window, c.jsonOptions)
	item := func() error {
		window.limit = in.InputOffset() + maxEventBytes
		encoded, err := in.ReadValue()
		if err != nil {
			return err
		}
		window.limit = in.InputOffset() + maxEventBytes
		defer c.serializeLarge(encoded)()
		object, err := c.decodeObject(kind, encoded)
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

// decodeNodePage takes the items out of the protobuf one by one, so that each is trimmed before the next is decoded.
func (c *Codec) decodeNodePage(reply io.Reader, _ model.Kind, add addFunc) (page pageHeader, err error) {
	whole, err := io.ReadAll(reply)
	if err != nil {
		return page, err
	}
	envelope := bytes.TrimPrefix(whole, []byte(protobufPrefix))
	list := valueOf(envelope, envelopeRaw)
	page.kind = string(valueOf(valueOf(envelope, envelopeType), typeKind))
	if !isWellFormed(list) || page.Unmarshal(valueOf(list, listMetadata)) != nil {
		return page, ErrGarbled
	}
	for f := range fieldsOf(list) {
		if f.number != listItems {
			continue
		}
		if len(f.value()) > maxObjectBytes {
			return page, errObjectTooLarge
		}
		if err := add(c.decodeListedNode(f.value())); err != nil {
			return page, err
		}
	}
	return page, nil
}

func (c *Codec) decodeListedNode(encoded []byte) model.Object {
	defer c.serializeLarge(encoded)()
	if !isWellFormed(encoded) {
		return undecodableNode(valueOf(encoded, nodeMetadata))
	}
	return partsOf(encoded).decode(watch.Added, c.labels).Object
}
