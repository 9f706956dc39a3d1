package cli_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

// planDocument is the part of the documented JSON that the tests read.
type planDocument struct {
	Pools []struct {
		Changes []struct {
			Action, Kind, Name string
			Edits              []struct{ Field, Before, After string }
		}
		Problems []struct{ Reason, Message, Remedy string }
	}
	Summary planSummary
}

type planSummary struct{ Pools, Changes, Create, Update, Delete, MachinesDeleted int }

// setFields is each MachineSet's values, under the names that a plan gives them.
type setFields map[string]map[string]string

func flatten(into map[string]string, path string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, inner := range value {
			flatten(into, path+"."+key, inner)
		}
	case []any:
		for i, inner := range value {
			flatten(into, fmt.Sprintf("%s[%d]", path, i), inner)
		}
	default:
		into[path] = fmt.Sprint(value)
	}
}

func (w world) setFields() setFields {
	sets, err := w.Spoke.MachineSets(w.t.Context())
	require.NoError(w.t, err)
	all := setFields{}
	for _, set := range sets {
		template := set.Spec.Template
		fields := map[string]string{"replicas": fmt.Sprint(*set.Spec.Replicas)}
		for name, values := range map[string]map[string]string{
			"labels": set.Labels, "annotations": set.Annotations, "machineLabels": template.Labels,
			"nodeLabels": template.Spec.Labels,
		} {
			for key, value := range values {
				fields[name+"["+key+"]"] = value
			}
		}
		for _, key := range []string{"vCPU", "memoryMb", "GPU"} { // The spoke's own controller adds these to a new set.
			delete(fields, "annotations[machine.openshift.io/"+key+"]")
		}
		var providerSpec any
		require.NoError(w.t, json.Unmarshal(template.Spec.ProviderSpec.Value.Raw, &providerSpec))
		flatten(fields, "providerSpec", providerSpec)
		all[set.Name] = fields
	}
	return all
}

// follow makes a plan's changes on paper, and returns the requests that they stand for.
func (all setFields) follow(t *testing.T, planned planDocument) (requests []string) {
	for _, each := range planned.Pools {
		for _, change := range each.Changes {
			require.Equal(t, "MachineSet", change.Kind)
			verb := "patch"
			switch change.Action {
			case "Create":
				verb, all[change.Name] = "create", map[string]string{}
			case "Delete":
				verb = "delete"
				delete(all, change.Name)
			}
			requests = append(requests, verb+" machinesets "+change.Name)
			for _, edit := range change.Edits {
				assert.Equal(t, edit.Before, all[change.Name][edit.Field], edit.Field)
				all[change.Name][edit.Field] = strings.Trim(edit.After, `"`)
			}
		}
	}
	return requests
}

// withoutBlanks drops the empty values, which the spoke's webhook adds and removes as it likes.
func (all setFields) withoutBlanks() setFields {
	for _, fields := range all {
		maps.DeleteFunc(fields, func(_, value string) bool { return value == "" || value == "{}" })
	}
	return all
}

func TestTheControllerDoesExactlyWhatWasPlanned(t *testing.T) {
	w := newWorld(t, lab.AWSOptions{})
	// The smaller size lets the dropped zone go in the first pass, which is the one that plan shows.
	worker, gpu := w.cluster.Pool("worker", 2), w.cluster.Pool("gpu", 2)
	worker.Spec.Platform.AWS.Zones = []string{lab.ZoneA, lab.ZoneB}
	worker.Spec.Labels = map[string]string{"tier": "web"}
	gpu.Spec.Platform.AWS.Subnets = w.cluster.SubnetIDs()[1:]
	file := w.file(w.manifest(worker) + "---\n" + w.manifest(gpu))

	w.exec(1, "plan", "-f", file)
	planned := decode[planDocument](t, w.exec(1, "plan", "-f", file, "-o", "json"))
	require.Equal(t, planSummary{Pools: 2, Changes: 5, Create: 2, Update: 2, Delete: 1, MachinesDeleted: 1},
		planned.Summary)
	want := w.setFields()
	requests := want.follow(t, planned)

	w.kubectl("apply", "-f", file)
	w.launch("run")
	w.awaitReadyReason(worker, "NodesReady")
	w.awaitReadyReason(gpu, "NodesReady")
	var made []string
	w.await(func(context.Context) error {
		writes, err := w.Spoke.Writes()
		made = nil
		for _, write := range writes {
			if write.Code < 300 {
				made = append(made, write.String())
			}
		}
		if len(made) < len(requests) {
			return fmt.Errorf("only %v so far", made)
		}
		return err
	})
	assert.ElementsMatch(t, requests, made)
	assert.Equal(t, want.withoutBlanks(), w.setFields().withoutBlanks())
	w.exec(0, "plan", "-A")
	w.exec(0, "plan", "-f", file)
}

func TestNeitherCommandWritesOrNeedsMoreThanReadRights(t *testing.T) {
	w := newWorld(t, lab.AWSOptions{})
	worker := w.create(w.cluster.Pool("worker", 6))
	reader := w.account("reader", "get,list", "machinepools,clusterdeployments,secrets")

	w.execAs(reader, 1, "plan")
	w.execAs(reader, 1, "plan", "-f",
		w.file(w.manifest(w.cluster.Pool("gpu", 1))+"---\n"+w.manifest(w.cluster.Pool("worker", 1))))
	w.execAs(reader, 0, "status")
	assert.Contains(t, w.execAs(reader, 0, "status", worker.Name).Stdout, w.cluster.Subnets[lab.ZoneC])

	for _, server := range []*lab.Server{w.Hub, w.Spoke.Server} {
		requests, err := server.Requests()
		require.NoError(t, err)
		require.NotEmpty(t, requests)
		writes, err := server.Writes()
		require.NoError(t, err)
		assert.Empty(t, writes)
	}
}

func TestADeadSpokeStopsNoOtherCluster(t *testing.T) {
	w := newWorld(t, lab.AWSOptions{})
	w.create(w.cluster.Pool("worker", 6))
	w.addDeadCluster()

	result := w.exec(2, "plan", "-A", "-o", "yaml")
	assert.Empty(t, result.Stderr)
	var planned planDocument
	require.NoError(t, yaml.Unmarshal([]byte(result.Stdout), &planned))
	require.Len(t, planned.Pools, 2)
	require.Len(t, planned.Pools[0].Problems, 1)
	assert.Equal(t, "ClusterUnreachable", planned.Pools[0].Problems[0].Reason)
	assert.Empty(t, planned.Pools[1].Problems)
	assert.Len(t, planned.Pools[1].Changes, 3)
}

func TestProblemsExitTwo(t *testing.T) {
	w := newWorld(t, lab.AWSOptions{Zones: []string{lab.ZoneA}})
	spare := w.AWS.AddSubnet(fakeaws.Subnet{VPC: w.cluster.VPC, Zone: lab.ZoneA, Name: "spare"})
	worker := w.cluster.Pool("worker", 1)
	worker.Spec.Platform.AWS.Subnets = []string{spare}
	w.create(worker)

	text := w.exec(2, "plan", "-n", w.cluster.Name, worker.Name).Stdout
	for _, want := range []string{"SubnetMismatch", spare, w.cluster.Subnets[lab.ZoneA], "filter\n      tag:Name=" +
		w.cluster.SubnetName(lab.ZoneA)} {
		assert.Contains(t, text, want)
	}

	w.AWS.SetFault(w.cluster.AccessKey, fakeaws.Denied)
	assert.Contains(t, w.exec(2, "plan", "-A").Stdout, "CloudLookupFailed")
	assert.Contains(t, w.execAs(w.account("pools-only", "list", "machinepools"), 2, "plan").Stdout, "HubReadFailed")
}

func TestTheHubIdentityHasToBeAllowed(t *testing.T) {
	w := newWorld(t, lab.AWSOptions{Zones: []string{lab.ZoneA}})
	w.create(w.cluster.Pool("worker", 1))
	w.kubectl("-n", w.cluster.Name, "patch", "clusterdeployment", w.cluster.Name, "--type=merge",
		"-p", `{"spec":{"platform":{"aws":{"credentialsSecretRef":null}}}}`)

	assert.Contains(t, w.exec(2, "plan", "-A").Stdout, "--allow-hub-identity")
	assert.Contains(t, w.exec(1, "plan", "-A", "--allow-hub-identity").Stdout, w.cluster.Subnets[lab.ZoneA])
}

func TestAFileIsPlannedAsAnEditOfTheStoredPool(t *testing.T) {
	w := newWorld(t, lab.AWSOptions{})
	worker := w.cluster.Pool("worker", 3)
	w.kubectl("apply", "-f", w.file(w.manifest(worker)))

	worker.Spec.Replicas, worker.Spec.Platform.AWS.Zones = nil, []string{lab.ZoneA}
	refused := decode[planDocument](t, w.exec(2, "plan", "-f", w.file(w.manifest(worker)), "-o", "json")).Pools[0]
	assert.Equal(t, "HubWouldRefuse", refused.Problems[0].Reason)
	assert.Empty(t, refused.Changes)

	worker.Annotations = map[string]string{"hive.openshift.io/override-machinepool-platform": "true"}
	file := w.file(w.manifest(worker))
	before := decode[planDocument](t, w.exec(1, "plan", "-f", file, "-o", "json"))
	assert.Equal(t, planSummary{Pools: 1, Changes: 3, Update: 3}, before.Summary,
		"one set grows, and two wait to be deleted")
	w.kubectl("apply", "-f", file)
	assert.Equal(t, before, decode[planDocument](t, w.exec(1, "plan", "-A", "-o", "json")))
}

func TestFilesAreCheckedAgainstTheHubsOwnSchema(t *testing.T) {
	w := newWorld(t, lab.AWSOptions{Zones: []string{lab.ZoneA}})
	extra := w.manifest(w.cluster.Pool("gpu", 1)) + "  tenancy: dedicated\n"
	file := w.file(extra + "---\na: [\n---\n" +
		strings.Replace(w.manifest(w.cluster.Pool("db", 1)), "metadata:", "metadata:\n  labels: {a: 1}", 1))

	result := w.exec(2, "plan", "-f", file, "-o", "json")
	assert.Empty(t, result.Stdout)
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(result.Stderr, file, "FILE")), "\n")
	slices.Sort(lines)
	require.Len(t, lines, 3)
	assert.Equal(t, "error: FILE, document 1: spec.tenancy: the hub's CRD has no such field", lines[0])
	assert.Contains(t, lines[1], "error: FILE, document 2: line ")
	assert.Equal(t, "error: FILE, document 3: metadata.labels.a: must be a string, not 1: put it in quotes", lines[2])

	file = w.file(extra)
	assert.Contains(t, w.exec(2, "plan", "-f", file, "-n", "other").Stderr, `but --namespace is "other"`)
	assert.Contains(t, w.exec(2, "plan", "-f", file, "absent").Stderr, `there is no MachinePool "absent" in the files`)

	w.kubectl("patch", "crd", "machinepools.hive.openshift.io", "--type=json", "-p",
		`[{"op":"add","path":"/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/tenancy",`+
			`"value":{"type":"string"}}]`)
	t.Cleanup(func() { require.NoError(t, w.Hub.InstallCRDs(lab.HiveCRDs)) })
	w.await(func(ctx context.Context) error {
		result, err := w.Exec(ctx, lab.Command{Args: []string{"plan", "-f", file}})
		if result.ExitCode != 1 {
			return fmt.Errorf("plan gives %+v", result)
		}
		return err
	})
}

func TestPlanShowsTheDeleteOfAnOutdatedMachineThatIsOverdue(t *testing.T) {
	w := newWorld(t, lab.AWSOptions{})
	worker := w.create(w.cluster.Pool("worker", 3))
	w.launch("run")
	w.awaitReadyReason(worker, "NodesReady")
	patch := func(body string) {
		w.kubectl("patch", "machinepool", "-n", worker.Namespace, worker.Name, "--type=merge", "-p", body)
	}
	w.Spoke.Cloud.Hold("")
	patch(`{"spec":{"replicas":4}}`)
	w.awaitReadyReason(worker, "NodesJoining")
	patch(`{"metadata":{"annotations":{"hive.openshift.io/override-machinepool-platform":"true",` +
		`"poolkeeper.io/max-surge":"1"}},"spec":{"platform":{"aws":{"type":"m6i.2xlarge"}}}}`)

	deletes := func(flags ...string) int {
		args := append([]string{"plan", "-A", "-o", "json"}, flags...)
		result, err := w.Exec(t.Context(), lab.Command{Args: args})
		require.NoError(t, err)
		return decode[planDocument](t, result).Summary.Delete
	}
	w.await(func(context.Context) error {
		if count := deletes("--registration-grace", "1s"); count != 1 {
			return fmt.Errorf("plan shows %d deletes", count)
		}
		return nil
	})
	assert.Zero(t, deletes(), "within the default grace")
}
