package spoke

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.io/poolkeeper/pkg/model"
)

const pageSize = 250

// listing gathers the objects of one list, within the spoke's quota.
type listing struct {
	kind    model.Kind
	quota   *memoryQuota
	objects map[string]model.Object
	bytes   int64
}

func newListing(kind model.Kind, quota *memoryQuota) *listing {
	return &listing{kind: kind, quota: quota, objects: map[string]model.Object{}}
}

func (l *listing) add(object model.Object) error {
	if !isIdentified(object) {
		return errGarbled
	}
	l.remove(object)
	l.objects[object.Metadata().Name] = object
	l.bytes += sizeOf(object)
	return l.quota.use(l.kind, l.bytes)
}

func (l *listing) remove(object model.Object) {
	name := object.Metadata().Name
	l.bytes -= sizeOf(l.objects[name])
	delete(l.objects, name)
}

// list reads all objects of a kind as of now, and returns that version.
func (c *client) list(ctx context.Context, path string, into *listing) (version string, err error) {
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		body, err := c.collection(path, options).Stream(ctx)
		if err != nil {
			return "", err
		}
		page, err := c.codec.decodePage(body, into)
		_ = body.Close() // All that counts has been read.
		if err != nil {
			return "", err
		}
		if options.Continue = page.Continue; options.Continue == "" {
			return page.ResourceVersion, nil
		}
	}
}

// pageHeader is a page without its items.
type pageHeader struct {
	metav1.ListMeta

	kind string
}

// decodePage fails unless the page is whole and says what it is, so that nothing else is taken for an empty list.
func (c *codec) decodePage(body io.Reader, into *listing) (pageHeader, error) {
	reply, decode := bufio.NewReader(limitReply(body)), c.decodeJSONPage
	if start, _ := reply.Peek(len(protobufPrefix)); string(start) == protobufPrefix && into.kind == model.KindNode {
		decode = c.decodeNodePage
	}
	page, err := decode(reply, into)
	_, syntactic := errors.AsType[*jsontext.SyntacticError](err)
	_, semantic := errors.AsType[*json.SemanticError](err)
	if isTooLarge(err) {
		return page, err
	}
	if syntactic || semantic || (err == nil && (page.kind != apiKind(into.kind)+"List" || page.ResourceVersion == "")) {
		err = errGarbled
	}
	return page, err
}

// decodeJSONPage holds one item at a time, so that a bad one costs only itself and a large page little memory.
func (c *codec) decodeJSONPage(reply io.Reader, into *listing) (page pageHeader, err error) {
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
		object, err := c.decodeObject(into.kind, encoded)
		if err != nil {
			return err
		}
		return into.add(object)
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
		return errGarbled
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
func (c *codec) decodeNodePage(reply io.Reader, into *listing) (page pageHeader, err error) {
	whole, err := io.ReadAll(reply)
	if err != nil {
		return page, err
	}
	envelope := bytes.TrimPrefix(whole, []byte(protobufPrefix))
	list := valueOf(envelope, envelopeRaw)
	page.kind = string(valueOf(valueOf(envelope, envelopeType), typeKind))
	if !isWellFormed(list) || page.Unmarshal(valueOf(list, listMetadata)) != nil {
		return page, errGarbled
	}
	for f := range fieldsOf(list) {
		if f.number != listItems {
			continue
		}
		if len(f.value()) > maxObjectBytes {
			return page, errObjectTooLarge
		}
		if err := into.add(c.decodeListedNode(f.value())); err != nil {
			return page, err
		}
	}
	return page, nil
}

func (c *codec) decodeListedNode(encoded []byte) model.Object {
	defer c.serializeLarge(encoded)()
	var node corev1.Node
	if node.Unmarshal(encoded) != nil {
		return undecodableNode(valueOf(encoded, nodeMetadata))
	}
	return trim(&node)
}

// meansNone tells whether a failed list shows that there are no such objects. Few clusters have these CRDs.
func meansNone(kind model.Kind, err error) bool {
	return (kind == model.KindRule || kind == model.KindClusterAPISet) && statusCode(err) == http.StatusNotFound
}
