// Package poolfile reads MachinePools from manifests, checks them against a hub's schema,
// and works out what applying them would leave on that hub.
package poolfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"

	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/textfile"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Input is what files hold of the kinds that a plan depends on.
type Input struct{ Pools, Clusters, Policies []Manifest }

// ErrNoPools is the fault of input that is sound, but holds no pool.
func ErrNoPools(paths []string) error {
	names := order.Map(paths, displayName)
	return fmt.Errorf("there is no %s %s in %s", apiVersion, kind, strings.Join(names, ", "))
}

// reader gathers the manifests and the faults of all files.
type reader struct {
	Input

	faults []error
	used   usage
}

func (r *reader) fail(err error) {
	if err != nil {
		r.faults = append(r.faults, err)
	}
}

func (r *reader) done() bool { return len(r.faults) >= MaxFaults || r.used.err() != nil }

// Read returns the manifests in files and folders. It reads on after a fault, so there can be both input and an error,
// which then joins one error for each fault. Finding none at all is a fault.
func Read(paths []string, recursive bool, stdin io.Reader) (Input, error) {
	var r reader
	for _, path := range paths {
		files, err := filesAt(path, recursive)
		r.fail(err)
		for _, file := range files {
			r.readFile(file, stdin)
			if err := r.used.err(); err != nil {
				return Input{}, errors.Join(fmt.Errorf("%s: %w", displayName(file), err), errors.Join(r.faults...))
			}
			if r.done() {
				return r.Input, errors.Join(r.faults...)
			}
		}
	}
	if len(r.faults) == 0 && len(r.Pools)+len(r.Clusters)+len(r.Policies) == 0 {
		return Input{}, ErrNoPools(paths)
	}
	return r.Input, errors.Join(r.faults...)
}

func displayName(path string) string {
	if path == Stdin {
		return "standard input"
	}
	return path
}

// filesAt returns a folder's manifests in name order, or else the path itself.
func filesAt(path string, recursive bool) ([]string, error) {
	if path == Stdin {
		return []string{path}, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	var files []string
	// With the separator, a link to a folder is followed.
	root := path + string(filepath.Separator)
	err = filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || file == root {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".")
		switch {
		case len(files) > maxDocuments:
			return fs.SkipAll // Each counts as a document, so reading them ends at that limit.
		case entry.IsDir() && (hidden || !recursive):
			return fs.SkipDir
		case entry.IsDir(), hidden:
		case slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(file))):
			files = append(files, file)
		}
		return nil
	})
	return files, err
}

func (r *reader) readText(path string, source io.Reader) ([]byte, error) {
	if path != Stdin {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	data, err := io.ReadAll(io.LimitReader(source, maxBytes+1))
	r.used.bytes += len(data)
	if err == nil && !r.done() {
		data, err = textfile.Decode(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", displayName(path), err)
	}
	return data, nil
}

// readFile parses each document alone, so that a fault stays in it.
func (r *reader) readFile(path string, stdin io.Reader) {
	text, err := r.readText(path, stdin)
	if err != nil {
		r.fail(err)
		return
	}
	r.used.separators += separators(text)
	if len(text) == 0 {
		r.used.documents++
	}
	origin := Origin{File: displayName(path)}
	parts := kubeyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	for linesBefore := 0; !r.done(); {
		part, err := parts.Read()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				r.fail(fmt.Errorf("%s, after line %d: %.200s: put --- on a line of its own",
					origin.File, linesBefore, err.Error()))
			}
			return
		}
		for _, doc := range r.used.documentsIn(part, linesBefore) {
			r.used.documents++
			if string(doc.json) != "null" {
				origin.Document++
				r.addDocument(doc, origin)
			}
			if r.done() {
				return
			}
		}
		linesBefore += bytes.Count(part, []byte("\n")) + 1
	}
}
