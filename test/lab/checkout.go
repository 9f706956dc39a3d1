package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// checkout is where the lab finds its files.
type checkout struct {
	root string
	// serverBinaries holds etcd, kube-apiserver and kubectl.
	serverBinaries string
}

func findCheckout(ctx context.Context, oldestServers bool) (checkout, error) {
	goMod, err := output(exec.CommandContext(ctx, "go", "env", "GOMOD"))
	if err != nil {
		return checkout{}, err
	}
	if goMod == "" || goMod == os.DevNull {
		return checkout{}, errors.New("the lab must be started from inside poolkeeper's checkout")
	}
	c := checkout{root: filepath.Dir(goMod)}
	find := exec.CommandContext(ctx, c.path("hack/server-binaries.sh"))
	if oldestServers {
		find.Args = append(find.Args, "oldest")
	}
	c.serverBinaries, err = output(find)
	return c, err
}

// path resolves a path that is relative to the checkout's root.
func (c checkout) path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.root, path)
}

func (c checkout) run(ctx context.Context, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = c.root
	return output(cmd)
}

// openShiftCRDs returns the paths of a spoke's CRDs, at the versions in go.mod.
func (c checkout) openShiftCRDs(ctx context.Context) ([]string, error) {
	var paths []string
	for module, files := range map[string][]string{
		"github.com/openshift/api": {
			"machine/v1beta1/zz_generated.crd-manifests/0000_10_machine-api_01_machines-Default.crd.yaml",
			"machine/v1beta1/zz_generated.crd-manifests/0000_10_machine-api_01_machinesets-Default.crd.yaml",
			"machine/v1beta1/zz_generated.crd-manifests/0000_10_machine-api_01_machinehealthchecks.crd.yaml",
			"config/v1/zz_generated.crd-manifests/0000_10_config-operator_01_infrastructures-Default.crd.yaml",
			"config/v1/zz_generated.crd-manifests/0000_10_config-operator_01_dnses-Default.crd.yaml",
		},
		"github.com/openshift/cluster-autoscaler-operator": {
			"install/01_clusterautoscaler.crd.yaml",
			"install/02_machineautoscaler.crd.yaml",
		},
	} {
		// Unlike "go list", this looks past a vendor directory, which has no manifests.
		text, err := c.run(ctx, "go", "mod", "download", "-json", module)
		if err != nil {
			return nil, fmt.Errorf("%w\n%s", err, text)
		}
		var download struct{ Dir string }
		if err := json.Unmarshal([]byte(text), &download); err != nil {
			return nil, fmt.Errorf("locating %s: %w", module, err)
		}
		for _, file := range files {
			paths = append(paths, filepath.Join(download.Dir, file))
		}
	}
	return paths, nil
}

// output returns a command's trimmed standard output. Its standard error goes into the error.
func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(stdout)), err
}
