package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
)

// BenchmarkReview runs a pull request's check and an inventory on 1,000 clusters, whose pools are all in the files.
func BenchmarkReview(b *testing.B) {
	const clusters, timeLimit, memoryLimit, linesLimit = 1000, 3 * time.Second, 512 * mebibyte, 40
	ctx := b.Context()
	l, err := lab.Start(ctx, lab.Options{NoSpoke: true, AllCores: true})
	require.NoError(b, err)
	f := &fleet{lab: l}
	defer func() { assert.NoError(b, errors.Join(l.Close(), f.close())) }()
	_, err = l.Binary(ctx)
	require.NoError(b, errors.Join(err, f.populate(ctx, clusters, 0)))

	run := func(b *testing.B, code int, args ...string) (stdout string, peak float64) {
		process, err := l.Launch(ctx, lab.Command{Args: args})
		require.NoError(b, err)
		peak = peakMemoryOf(ctx, &controller{Process: process})
		got, err := process.Wait(ctx)
		require.NoError(b, err)
		require.Equal(b, code, got, "%.2000s%s", process.Stdout(), process.Log())
		b.ReportMetric(peak/mebibyte, "peak-MiB")
		return process.Stdout(), peak
	}
	plan := func(b *testing.B, folder string) string {
		comment, _ := run(b, 1, "plan", "-A", "--prune", "--changed-only", "-o", "markdown", "-f", folder)
		return comment
	}

	b.Run("OneEdit", func(b *testing.B) {
		folder := f.writePools(b, func(p *hivev1.MachinePool) {
			if p.Name == f.clusters[0].Name+"-worker" {
				*p.Spec.Replicas++
			}
		})
		before, read := f.connections(), 0
		for b.Loop() {
			plan(b, folder)
		}
		for i, now := range f.connections() {
			read += min(1, now-before[i])
		}
		assert.Less(b, b.Elapsed()/time.Duration(b.N), timeLimit)
		assert.Equal(b, 1, read, "spokes read")
	})
	b.Run("Machines", func(b *testing.B) {
		for b.Loop() {
			listed, peak := run(b, 0, "machines", "-A", "-o", "json")
			var inventory struct{ Machines []struct{} }
			require.NoError(b, json.Unmarshal([]byte(listed), &inventory))
			assert.Len(b, inventory.Machines, clusters*setsPerCluster*machinesPerSet)
			assert.Positive(b, peak)
			assert.Less(b, peak, float64(memoryLimit))
		}
	})
	b.Run("AllEdited", func(b *testing.B) {
		folder := f.writePools(b, func(p *hivev1.MachinePool) {
			p.Annotations = map[string]string{annotations.Override: "true", annotations.MaxSurge: "1"}
			p.Spec.Platform.AWS.InstanceType = "c5.4xlarge"
		})
		for b.Loop() {
			comment := plan(b, folder)
			b.Log("\n" + comment)
			b.ReportMetric(float64(strings.Count(comment, "\n")), "lines")
			assert.Contains(b, comment, "`c5.4xlarge` | 3000 |")
			assert.Less(b, strings.Count(comment, "\n"), linesLimit)
		}
	})
}

// writePools returns a folder with a file of edited pools for each cluster.
func (f *fleet) writePools(b *testing.B, edit func(*hivev1.MachinePool)) string {
	folder := b.TempDir()
	for _, c := range f.clusters {
		var file []byte
		for _, object := range c.hubObjects() {
			if p, isPool := object.(*hivev1.MachinePool); isPool {
				p.TypeMeta = metav1.TypeMeta{APIVersion: hivev1.GroupVersion().String(), Kind: "MachinePool"}
				edit(p)
				text, err := yaml.Marshal(p)
				require.NoError(b, err)
				file = append(append(file, "---\n"...), text...)
			}
		}
		require.NoError(b, os.WriteFile(filepath.Join(folder, c.Name+".yaml"), file, 0o600))
	}
	return folder
}

// connections counts those that each spoke has ever had.
func (f *fleet) connections() []int {
	counts := make([]int, len(f.clusters))
	for i, c := range f.clusters {
		_, counts[i] = c.server.Connections()
	}
	return counts
}
