package spoke

import (
	"context"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/spoke/mirror"
	"poolkeeper.io/poolkeeper/pkg/spoke/wire"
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
	name := object.Metadata().Name
	l.bytes += mirror.SizeOf(object) - mirror.SizeOf(l.objects[name])
	l.objects[name] = object
	return l.quota.use(l.kind, l.bytes)
}

// list reads all objects of a kind as of now, and returns that version.
func (c *client) list(ctx context.Context, path string, reader wire.Reader, into *listing) (version string, err error) {
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		body, err := c.collection(path, options).Stream(ctx)
		if err != nil {
			return "", err
		}
		page, err := reader.Page(body, into.add)
		_ = body.Close() // All that counts has been read.
		if err != nil {
			return "", err
		}
		if options.Continue = page.Continue; options.Continue == "" {
			return page.ResourceVersion, nil
		}
	}
}

// meansNone tells whether a failed list shows that there are no such objects. Not every cluster has these CRDs.
func meansNone(kind model.Kind, err error) bool {
	return (kind == model.KindRule || kind == model.KindClusterAPISet || kind == model.KindHealthCheck) &&
		statusCode(err) == http.StatusNotFound
}
