// Command oci packs ready binaries into one OCI image archive, with no container engine and no base image.
// The same input gives the same bytes.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
)

type options struct {
	version, license, output string
	allowDynamic             bool
	binaries                 []string
}

func main() {
	var o options
	flag.StringVar(&o.version, "version", "devel", "the image's version and tag")
	flag.StringVar(&o.license, "license", "LICENSE", "the `file` for /licenses")
	flag.StringVar(&o.output, "o", "dist/poolkeeper-image.tar", "the `file` to write")
	flag.BoolVar(&o.allowDynamic, "allow-dynamic", false, "for tests: take a binary that could not start in the image")
	flag.Parse()
	o.binaries = flag.Args()
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "oci:", err)
		os.Exit(1)
	}
}

func run(o options) error {
	if len(o.binaries) == 0 {
		return errors.New("name a Linux binary for each architecture")
	}
	var index v1.ImageIndex = empty.Index
	seen := map[string]string{}
	for _, binary := range o.binaries {
		platform, err := platformOf(binary, o.allowDynamic)
		if err != nil {
			return fmt.Errorf("%s: %w", binary, err)
		}
		if other := seen[platform.Architecture]; other != "" {
			return fmt.Errorf("%s and %s are both for %s", other, binary, platform)
		}
		seen[platform.Architecture] = binary
		image, err := newImage(binary, platform, o)
		if err != nil {
			return err
		}
		index = mutate.AppendManifests(index,
			mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &platform}})
	}
	return writeArchive(index, o)
}

func writeArchive(index v1.ImageIndex, o options) error {
	if err := os.MkdirAll(filepath.Dir(o.output), 0o755); err != nil {
		return err
	}
	// Beside the output, so that a rename can replace it whole.
	stage, err := os.MkdirTemp(filepath.Dir(o.output), ".oci-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage)

	// Tools take each entry of a layout for an image of its own, so the architectures go one level down.
	path, err := layout.Write(filepath.Join(stage, "layout"), empty.Index)
	if err != nil {
		return err
	}
	if err := path.AppendIndex(index,
		layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": o.version})); err != nil {
		return err
	}
	archive, err := tarOf(os.DirFS(string(path)))
	if err != nil {
		return err
	}
	staged := filepath.Join(stage, "image.tar")
	if err := os.WriteFile(staged, archive, 0o644); err != nil {
		return err
	}
	return os.Rename(staged, o.output)
}
