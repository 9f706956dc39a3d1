// Package links_test checks that each link within the checkout leads to a file, and to a heading if it names one.
package links_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

var (
	// mention is a page that is named outside Markdown, by its path from the root. A URL's path is none.
	mention = regexp.MustCompile(`(?:^|[^\w/-]|\.\./)(docs/[\w/-]+\.\w+(?:#[\w-]+)?)`)
	// notInAnchor is what GitHub drops from a heading.
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// walk visits the nodes of a page, in order.
func walk(page []byte, visit func(ast.Node)) {
	root := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(page))
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			visit(node)
		}
		return ast.WalkContinue, nil
	})
}

func textOf(node ast.Node, page []byte) (all string) {
	if leaf, ok := node.(*ast.Text); ok {
		return string(leaf.Value(page))
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all += textOf(child, page)
	}
	return all
}

// anchorsOf follows GitHub, which numbers a heading that is repeated.
func anchorsOf(page []byte) (anchors []string) {
	walk(page, func(node ast.Node) {
		if node.Kind() != ast.KindHeading {
			return
		}
		plain := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(textOf(node, page)), ""), " ", "-")
		anchor := plain
		for n := 1; slices.Contains(anchors, anchor); n++ {
			anchor = fmt.Sprint(plain, "-", n)
		}
		anchors = append(anchors, anchor)
	})
	return anchors
}

// linksIn returns a file's links, relative to that file.
func linksIn(name string, content []byte) (links []string) {
	if path.Ext(name) != ".md" {
		for _, match := range mention.FindAllSubmatch(content, -1) {
			links = append(links, strings.Repeat("../", strings.Count(name, "/"))+string(match[1]))
		}
		return links
	}
	walk(content, func(node ast.Node) {
		switch link := node.(type) {
		case *ast.Link:
			links = append(links, string(link.Destination))
		case *ast.Image:
			links = append(links, string(link.Destination))
		}
	})
	return links
}

func follow(checkout fs.FS, from, link string) error {
	target, err := url.Parse(link)
	if err != nil || target.IsAbs() {
		return err
	}
	name := from
	if target.Path != "" {
		name = path.Join(path.Dir(from), target.Path)
	}
	if _, err := fs.Stat(checkout, name); err != nil || target.Fragment == "" {
		return err
	}
	page, err := fs.ReadFile(checkout, name)
	if err == nil && !slices.Contains(anchorsOf(page), target.Fragment) {
		return errors.New("there is no such heading")
	}
	return err
}

// brokenLinks leaves out what is built or fetched, and this package, whose examples are broken on purpose.
func brokenLinks(t *testing.T, checkout fs.FS) (broken []string) {
	require.NoError(t, fs.WalkDir(checkout, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "bin", "dist", "vendor", "test/links"}, name):
			return fs.SkipDir
		case !entry.Type().IsRegular():
			return nil
		}
		content, err := fs.ReadFile(checkout, name)
		for _, link := range linksIn(name, content) {
			if err := follow(checkout, name, link); err != nil {
				broken = append(broken, fmt.Sprintf("%s: %s: %v", name, link, err))
			}
		}
		return err
	}))
	return broken
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, link := range brokenLinks(t, os.DirFS("../..")) {
		t.Error(link)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	checkout := fstest.MapFS{}
	for name, content := range map[string]string{
		"docs/a.md": "# A pool's `max_age`\n## Twice\n## Twice\n```sh\n# comment [no link](code.md)\n```\n" +
			"[ok](#a-pools-max_age) [ok](a.md#twice-1) [ok](../config) [ok](https://example.test/gone.md)\n\n" +
			"| [bad](#comment) | ![bad](gone.svg) |\n|---|---|\n\n[bad][far]\n\n[far]: ../../outside.md\n",
		"config/alerts.yaml": "ok: docs/a.md#twice\nbad: docs/a.md#thrice\nok: https://example.test/docs/gone.md\n",
		"main.go":            "// See docs/a.md. Or docs/gone.md.\n",
	} {
		checkout[name] = &fstest.MapFile{Data: []byte(content)}
	}
	var links []string
	for _, report := range brokenLinks(t, checkout) {
		links = append(links, strings.Split(report, ": ")[1])
	}
	assert.Equal(t, []string{"../docs/a.md#thrice", "#comment", "gone.svg", "../../outside.md", "docs/gone.md"}, links)
}
