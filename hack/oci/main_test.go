package main

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// executable writes the headers of a binary with one segment.
func executable(t *testing.T, machine elf.Machine, segment elf.ProgType) string {
	header := elf.Header64{
		Type: uint16(elf.ET_EXEC), Machine: uint16(machine), Version: 1, Phoff: 64, Phentsize: 56, Phnum: 1,
	}
	copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01") // 64 bits, little-endian, version 1.
	var content bytes.Buffer
	require.NoError(t, binary.Write(&content, binary.LittleEndian, header))
	require.NoError(t, binary.Write(&content, binary.LittleEndian, elf.Prog64{Type: uint32(segment)}))
	path := filepath.Join(t.TempDir(), program)
	require.NoError(t, os.WriteFile(path, content.Bytes(), 0o600))
	return path
}

func optionsFor(t *testing.T, binaries ...string) options {
	return options{version: "v1.2.3", license: "../../LICENSE", output: filepath.Join(t.TempDir(), "dist",
		"image.tar"), binaries: binaries}
}

func TestOneValidImageHoldsEachArchitectureAndIsReproducible(t *testing.T) {
	binaries := []string{executable(t, elf.EM_X86_64, elf.PT_LOAD), executable(t, elf.EM_AARCH64, elf.PT_LOAD)}
	var archives [][]byte
	o := optionsFor(t, binaries...)
	for range 2 {
		require.NoError(t, run(o))
		archive, err := os.ReadFile(o.output)
		require.NoError(t, err)
		archives = append(archives, archive)
	}
	assert.True(t, bytes.Equal(archives[0], archives[1]), "two runs differ")

	unpacked := t.TempDir()
	require.NoError(t, exec.CommandContext(t.Context(), "tar", "-xf", o.output, "-C", unpacked).Run())
	top, err := layout.ImageIndexFromPath(unpacked)
	require.NoError(t, err)
	entries, err := top.IndexManifest()
	require.NoError(t, err)
	require.Len(t, entries.Manifests, 1)
	assert.Equal(t, "v1.2.3", entries.Manifests[0].Annotations["org.opencontainers.image.ref.name"])
	index, err := top.ImageIndex(entries.Manifests[0].Digest)
	require.NoError(t, err)
	require.NoError(t, validate.Index(index))
	images, err := index.IndexManifest()
	require.NoError(t, err)
	var platforms []string
	for _, image := range images.Manifests {
		platforms = append(platforms, image.Platform.String())
	}
	assert.Equal(t, []string{"linux/amd64", "linux/arm64"}, platforms)
}

func TestRefusesWhatCouldNotRun(t *testing.T) {
	static := executable(t, elf.EM_X86_64, elf.PT_LOAD)
	for refusal, binaries := range map[string][]string{
		"name a Linux binary":  nil,
		"not a Linux binary":   {"main.go"},
		"linked dynamically":   {executable(t, elf.EM_X86_64, elf.PT_INTERP)},
		"it is for EM_S390":    {executable(t, elf.EM_S390, elf.PT_LOAD)},
		"both for linux/amd64": {static, static},
	} {
		o := optionsFor(t, binaries...)
		assert.ErrorContains(t, run(o), refusal)
		assert.NoFileExists(t, o.output)
	}
}
