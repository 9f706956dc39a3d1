package deploy_test

import (
	"crypto/sha256"
	"crypto/x509"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/test/lab"
)

// distVariable names a directory that `make dist oci` has filled.
// Without it, the lab's binary is packed in the same way.
const distVariable = "POOLKEEPER_DIST"

func TestReleasedBinaryReconcilesAPoolOutsideTheCheckout(t *testing.T) {
	w := newWorld(t)
	c := w.addWorkers(w.Spoke)
	kubeconfig, err := w.Hub.ServiceAccountKubeconfig(w.ctx, w.deployment.Namespace,
		w.deployment.Spec.Template.Spec.ServiceAccountName)
	require.NoError(t, err)

	built, err := w.Binary(w.ctx)
	require.NoError(t, err)

	replicas := 1
	for name, obtain := range map[string]func(t *testing.T, built string) string{
		"image": fromImage, "archive": fromArchive, "clone": fromClone,
	} {
		t.Run(name, func(t *testing.T) {
			binary := obtain(t, built)
			own := &workers{AWSCluster: c.AWSCluster, world: &world{Lab: w.Lab, t: t, ctx: t.Context()}, pool: c.pool}
			replicas++
			own.scale(replicas)
			process, err := w.Launch(t.Context(),
				lab.Command{Binary: binary, Args: []string{"run"}, Kubeconfig: kubeconfig, Dir: t.TempDir()})
			require.NoError(t, err)
			defer process.Kill()
			own.await(replicas)
		})
	}
}

// artifact returns the one file in the release's directory that matches, after pack has filled that if need be.
func artifact(t *testing.T, built, pattern string, pack func(binary, dist string)) string {
	dist := os.Getenv(distVariable)
	if dist == "" {
		binary := filepath.Join(t.TempDir(), runtime.GOOS, runtime.GOARCH, "poolkeeper")
		require.NoError(t, os.MkdirAll(filepath.Dir(binary), 0o700))
		require.NoError(t, os.Symlink(built, binary))
		dist = t.TempDir()
		pack(binary, dist)
	}
	matches, err := filepath.Glob(filepath.Join(dist, pattern))
	require.NoError(t, err)
	require.Len(t, matches, 1, "%s in %s", pattern, dist)

	content, err := os.ReadFile(matches[0])
	require.NoError(t, err)
	checksums, err := os.ReadFile(filepath.Join(dist, "checksums.txt"))
	require.NoError(t, err)
	assert.Contains(t, string(checksums), fmt.Sprintf("%x  %s\n", sha256.Sum256(content), filepath.Base(matches[0])))
	return matches[0]
}

func unpack(t *testing.T, archive string) string {
	directory := t.TempDir()
	run(t, "tar", "-xf", archive, "-C", directory)
	return directory
}

func fromArchive(t *testing.T, built string) string {
	files := unpack(t,
		artifact(t, built, "poolkeeper_*_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz", func(binary, dist string) {
			run(t, "hack/dist.sh", "v0", dist, binary)
		}))
	assert.FileExists(t, filepath.Join(files, "LICENSE"))
	return filepath.Join(files, "poolkeeper")
}

func fromImage(t *testing.T, built string) string {
	if runtime.GOOS != "linux" {
		t.Skip("the image is for Linux")
	}
	const name = "poolkeeper-image.tar"
	directory := unpack(t, artifact(t, built, name, func(binary, dist string) {
		run(t, "go", slices.Concat([]string{"run"}, raceFlag(),
			[]string{"./hack/oci", "-allow-dynamic", "-o", filepath.Join(dist, name), binary})...)
		run(t, "hack/checksums.sh", dist)
	}))
	top, err := layout.ImageIndexFromPath(directory)
	require.NoError(t, err)
	entries, err := top.IndexManifest()
	require.NoError(t, err)
	index, err := top.ImageIndex(entries.Manifests[0].Digest)
	require.NoError(t, err)
	images, err := index.IndexManifest()
	require.NoError(t, err)

	entrypoints := map[string]string{}
	for _, descriptor := range images.Manifests {
		image, err := index.Image(descriptor.Digest)
		require.NoError(t, err)
		config, err := image.ConfigFile()
		require.NoError(t, err)
		manifest, err := image.Manifest()
		require.NoError(t, err)
		require.Len(t, manifest.Layers, 1)
		files := unpack(t, filepath.Join(directory, "blobs", "sha256", manifest.Layers[0].Digest.Hex))

		assert.Equal(t, "65532:65532", config.Config.User)
		roots, err := os.ReadFile(filepath.Join(files, "etc/ssl/certs/ca-certificates.crt"))
		require.NoError(t, err)
		assert.True(t, x509.NewCertPool().AppendCertsFromPEM(roots), "the image trusts no authority")
		entrypoint := filepath.Join(files, config.Config.Entrypoint[0])
		info, err := os.Stat(entrypoint)
		require.NoError(t, err)
		assert.NotZero(t, info.Mode()&0o001, "OpenShift runs it as any user")
		entrypoints[descriptor.Platform.Architecture] = entrypoint
	}
	if os.Getenv(distVariable) != "" {
		assertStatic(t, entrypoints["amd64"], elf.EM_X86_64)
		assertStatic(t, entrypoints["arm64"], elf.EM_AARCH64)
	}
	require.Contains(t, entrypoints, runtime.GOARCH)
	return entrypoints[runtime.GOARCH]
}

func assertStatic(t *testing.T, binary string, machine elf.Machine) {
	file, err := elf.Open(binary)
	require.NoError(t, err, "the binary for %s", machine)
	defer file.Close()
	assert.Equal(t, machine, file.Machine)
	assert.Nil(t, file.Section(".interp"), "the binary for %s is linked dynamically", machine)
}

// fromClone builds the last commit, so it fails if the build needs a file that git ignores.
func fromClone(t *testing.T, _ string) string {
	source, err := filepath.Abs(root)
	require.NoError(t, err)
	if _, err := os.Stat(filepath.Join(source, ".git")); err != nil {
		t.Skip("this is no git checkout")
	}
	// Go's build cache serves only a directory that it has seen before.
	clone, installed := filepath.Join(source, "bin", "clone"), filepath.Join(t.TempDir(), "poolkeeper")
	require.NoError(t, os.RemoveAll(clone))
	run(t, "git", "clone", "--quiet", "--depth=1", "file://"+source, clone)
	run(t, "go", slices.Concat([]string{"build", "-C", clone, "-ldflags=-s", "-o", installed}, raceFlag(),
		[]string{"./cmd/poolkeeper"})...)
	require.NoError(t, os.RemoveAll(clone))
	return installed
}

// raceFlag lets a build use the packages that were compiled for this test.
func raceFlag() []string {
	if info, ok := debug.ReadBuildInfo(); ok &&
		slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return []string{"-race"}
	}
	return nil
}
