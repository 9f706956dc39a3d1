package main

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"testing/fstest"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const program = "poolkeeper"

func platformOf(binary string, allowDynamic bool) (v1.Platform, error) {
	file, err := elf.Open(binary)
	if err != nil {
		return v1.Platform{}, fmt.Errorf("not a Linux binary: %w", err)
	}
	defer file.Close()
	dynamic := slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	if dynamic && !allowDynamic {
		return v1.Platform{}, errors.New(
			"it is linked dynamically, and the image has no libraries: build it with CGO_ENABLED=0")
	}
	architecture := map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64"}[file.Machine]
	if architecture == "" {
		return v1.Platform{}, fmt.Errorf("it is for %s, not for amd64 or arm64", file.Machine)
	}
	return v1.Platform{OS: "linux", Architecture: architecture}, nil
}

// newImage makes what the Containerfile does.
func newImage(binary string, platform v1.Platform, o options) (v1.Image, error) {
	code, codeErr := os.ReadFile(binary)
	license, licenseErr := os.ReadFile(o.license)
	if err := errors.Join(codeErr, licenseErr); err != nil {
		return nil, err
	}
	files, err := tarOf(fstest.MapFS{
		program:                             {Data: code},
		"licenses/LICENSE":                  {Data: license},
		"etc/ssl/certs/ca-certificates.crt": {Data: publicRoots()},
	})
	if err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files)), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.ConfigFile(base, &v1.ConfigFile{
		OS: platform.OS, Architecture: platform.Architecture, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			// A number, so that the kubelet can check runAsNonRoot.
			User:       "65532:65532",
			Entrypoint: []string{"/" + program},
			Labels: map[string]string{
				"org.opencontainers.image.title":    program,
				"org.opencontainers.image.version":  o.version,
				"org.opencontainers.image.licenses": "Apache-2.0",
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}

// publicRoots is Mozilla's list at the version in go.mod. The build machine's own may hold private authorities.
func publicRoots() []byte {
	var roots []byte
	for root := range bundle.Roots() {
		// PEM cannot say that an authority is trusted only in part.
		if root.Constraint == nil {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return roots
}

// tarOf leaves out the owners, modes and times that tar.Writer.AddFS would take from the build machine.
func tarOf(files fs.FS) ([]byte, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if entry.IsDir() {
			return writer.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: 0o755})
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		header := &tar.Header{Name: name, Size: int64(len(content)), Mode: 0o644}
		if name == program {
			header.Mode = 0o755
		}
		if err := writer.WriteHeader(header); err != nil {
			return err
		}
		_, err = writer.Write(content)
		return err
	})
	err = errors.Join(err, writer.Close())
	return archive.Bytes(), err
}
