package poolfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"poolkeeper.io/poolkeeper/pkg/cli/poolfile"
)

const worker = `apiVersion: hive.openshift.io/v1
kind: MachinePool
metadata:
  name: prod-worker
  namespace: prod
spec:
  clusterDeploymentRef: {name: prod}
  name: worker
  replicas: 3
  platform:
    aws:
      type: m6i.xlarge
      rootVolume: {size: 120, type: gp3}
`

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: other}\n"

// edited is worker with each old text replaced by the new one that follows it.
func edited(oldNew ...string) string { return strings.NewReplacer(oldNew...).Replace(worker) }

func asJSON(t testing.TB, text string) string {
	converted, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	return string(converted)
}

func read(text string) ([]poolfile.Manifest, error) {
	input, err := poolfile.Read([]string{poolfile.Stdin}, false, strings.NewReader(text))
	return input.Pools, err
}

func TestEverySpellingGivesTheSamePool(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(worker)
	require.NoError(t, err)
	pool := asJSON(t, worker)
	want := mustApply(t, worker, "").Pool
	require.Equal(t, "m6i.xlarge", want.Spec.Platform.AWS.InstanceType)

	for name, text := range map[string]string{
		"CRLF":                  strings.ReplaceAll("---\n"+worker, "\n", "\r\n"),
		"byte order mark":       "\uFEFF" + worker,
		"UTF-16":                utf16,
		"joined with cat":       "\uFEFF" + configMap + "\uFEFF---\r\n" + worker + "---\n\uFEFF" + configMap,
		"markers and comments":  "%YAML 1.1\n--- # one\n# nothing\n---\n" + worker + "...\n---",
		"stream after a marker": "---\n{}\n" + asJSON(t, worker),
		"among other kinds":     configMap + "---\n" + worker + "---\nresources: [a.yaml]\n",
		"beside Cluster API's": "apiVersion: cluster.x-k8s.io/v1beta1\nkind: MachinePool\nspec: " +
			"{clusterName: a}\n---\n" + worker,
		"beside repeated keys": configMap + "data: {a: b, a: c}\n---\n" + worker,
		"anchors and merges":   edited("{name: prod}", "{<<: {name: *n}}", "namespace: prod", "namespace: &n prod"),
		"exported from the hub": edited("  namespace:", "  uid: abc\n  resourceVersion: \"7\"\n  namespace:") +
			"status: {replicas: 9}\n",
		"beside templates":      configMap + "data:\n  a: Hello {{ name }}\n---\n# {{ b }}\n" + worker,
		"null fields":           worker + "  labels:\n",
		"JSON":                  pool,
		"JSON escapes and tabs": "\t" + strings.Replace(pool, "/", `\/`, 1),
		"JSON stream":           asJSON(t, configMap) + pool,
		"JSON after a marker":   "---\n" + pool,
		"JSON array":            "[" + pool + "]",
		"List":                  "kind: List\napiVersion: v1\nitems:\n- " + asJSON(t, configMap) + "\n- " + pool,
		"MachinePoolList": "kind: MachinePoolList\napiVersion: hive.openshift.io/v1\nitems:\n- " +
			asJSON(t, edited("apiVersion: hive.openshift.io/v1\nkind: MachinePool\n", "")),
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, want, mustApply(t, text, "").Pool) })
	}
}

func aliasBomb() string {
	text := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 30; i++ {
		text += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	return text
}

func nested(levels int) string { return strings.Repeat("[", levels) + strings.Repeat("]", levels) }

func TestFaultsAreNamed(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"empty":            {"", "there is no hive.openshift.io/v1 MachinePool in standard input"},
		"only other kinds": {configMap, "there is no hive.openshift.io/v1 MachinePool"},
		"prose":            {"hello", `document 1: not a Kubernetes object, but the string "hello"`},
		"binary":           {"ab\xff\xfe\x00", "standard input: not UTF-8"},
		"Latin-1":          {worker + "  labels: {a: Zo\xeb}", "save it as UTF-8"},
		"unmarked UTF-16": {
			strings.Join(strings.Split(worker, ""), "\x00") + "\x00", "nor UTF-16 with a byte order mark",
		},
		"no-break spaces": {
			strings.ReplaceAll(worker, " ", "\u00a0"), "(line 1 has a no-break space, U+00A0: replace it",
		},
		"no-break indent":     {edited("  ", "\u00a0\u00a0"), "a no-break space, U+00A0: replace it"},
		"no-break kind":       {"kind: List\u00a0\nitems: []", "is no kind (it has a no-break space"},
		"text after a marker": {configMap + "--- a: b", "put --- on a line of its own"},
		"text after an end":   {configMap + "...\n" + worker, "document 1: line "},
		"repeated JSON kind": {
			`{"kind": "List", "items": [{"kind": "MachinePool", "kind": "Other"}]}`, "items[0]: kind: given twice",
		},
		"syntax, by its line": {
			configMap + "---\na: b\nc: d: e\n", "standard input, document 2: line 6: mapping values are not allowed",
		},
		"cut-off JSON":       {"{\n\"kind\": \"MachinePool\", ", "document 1: line 2: did not find expected"},
		"tabs":               {edited("  ", "\t"), "YAML is indented with spaces, not tabs"},
		"pasted from a chat": {"```yaml\n" + worker + "```", "remove the Markdown fence"},
		"comment in JSON":    {"// a pool\n{\n\"kind\": \"MachinePool\"}", "neither YAML nor JSON has // comments"},
		"template as a value": {configMap + "---\n" +
			edited("replicas: 3", "replicas: {{ .Values.size }}"), "document 2: line 13: {{ }} is an unrendered"},
		"template as a line": {
			annotated("{{- if .Values.gpu }}\n  labels: {}\n", `a: "{{ b }}"`), "line 15: {{ }} is an unrendered",
		},
		"template in a word": {edited("m6i.xlarge", "m6i.{{ size }}"), "line 12: {{ }} is an unrendered"},
		"garbled kind":       {edited("MachinePool", "ＭachinePool"), "kind: must be MachinePool"},
		"garbled group":      {edited("hive.", "hvie."), "apiVersion: must be hive.openshift.io/v1"},
		"too many documents": {strings.Repeat("{}", 50_001), "more than the limit of 50000 documents"},
		"text after JSON":    {asJSON(t, worker) + "\nspec: {}", "document 1: line "},
		"repeated key":       {worker + "  replicas: 4\n", "document 1: spec.replicas: given twice"},
		"repeated JSON key": {strings.Replace(asJSON(t, worker), `"size":120`, `"size":120,"size":1`,
			1), "spec.platform.aws.rootVolume.size: given twice"},
		"missing separator": {worker + configMap, "kind: given twice: put a line with --- between two objects"},
		"other version": {
			edited("/v1", "/v2"), `apiVersion: must be hive.openshift.io/v1, not "hive.openshift.io/v2"`,
		},
		"no apiVersion":    {edited("apiVersion", "#"), `apiVersion: must be hive.openshift.io/v1, not ""`},
		"no kind":          {edited("kind", "#"), `kind: must be MachinePool, not ""`},
		"misspelled kind":  {edited("MachinePool", "Machinepools"), `kind: must be MachinePool, not "Machinepools"`},
		"bad item":         {"kind: List\nitems: [{}, 3]", "document 1, items[1]: not a Kubernetes object, but 3"},
		"items is no list": {"kind: List\nitems: {}", "document 1, items: must be a list, not an object"},
		"too large": {
			worker + strings.Repeat("#", 16<<20), "standard input: more than the limit of 16777216 bytes",
		},
		"too deep":   {nested(20_000), "exceeded max depth"},
		"alias bomb": {aliasBomb(), "document 1: its YAML aliases add more than 1 MiB"},
		"alias loop": {"a: &a [*a]", "aliases add more than 1 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := read(c.text)
			assert.ErrorContains(t, err, c.want)
		})
	}
}

func TestABadDocumentHidesNoOther(t *testing.T) {
	manifests, err := read("a: [\n---\n" + worker + "---\n" + edited("/v1", "/v2"))
	assert.ErrorContains(t, err, "document 1: ")
	assert.ErrorContains(t, err, "document 3: apiVersion")
	require.Len(t, manifests, 1)
	assert.Equal(t, "standard input, document 2", manifests[0].Origin.String())
}

func TestReadingEndsAfterAHundredFaults(t *testing.T) {
	_, err := read(strings.Repeat("1\n---\n", 500))
	assert.ErrorContains(t, err, "document 100:")
	assert.NotContains(t, err.Error(), "document 101:")
}

func TestFolders(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"b.YML", "a.yaml", "c.json", "notes.txt", "._a.yaml", "inner/d.yaml", ".git/e.yaml"} {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(worker), 0o600))
	}
	files := func(recursive bool, paths ...string) (names []string, err error) {
		input, err := poolfile.Read(paths, recursive, nil)
		for _, m := range input.Pools {
			names = append(names, strings.TrimPrefix(m.Origin.File, dir+"/"))
		}
		return names, err
	}

	names, err := files(false, dir)
	require.NoError(t, err)
	assert.Equal(t, []string{"a.yaml", "b.YML", "c.json"}, names)

	names, err = files(true, dir)
	require.NoError(t, err)
	assert.Equal(t, []string{"a.yaml", "b.YML", "c.json", "inner/d.yaml"}, names)

	names, err = files(false, dir+"/absent.yaml", dir+"/notes.txt")
	assert.ErrorIs(t, err, os.ErrNotExist)
	assert.Equal(t, []string{"notes.txt"}, names)
}

func TestPlace(t *testing.T) {
	homeless := edited("  namespace: prod\n", "")
	for name, c := range map[string]struct {
		text, namespace string
		askedFor        bool
		want, fault     string
	}{
		"the file beats the default": {text: worker, namespace: "default", want: "prod"},
		"the default fills in":       {text: homeless, namespace: "default", want: "default"},
		"the flag agrees":            {text: worker, namespace: "prod", askedFor: true, want: "prod"},
		"the flag disagrees": {text: worker, namespace: "test", askedFor: true,
			fault: `metadata.namespace: is "prod", but --namespace is "test"`},
		"one name, two namespaces": {text: worker + "---\n" + homeless, namespace: "test", want: "prod"},
		"twice": {
			text: worker + "---\n" + homeless, namespace: "prod",
			fault: "document 2: metadata.name: MachinePool prod/prod-worker is also in standard input, document 1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			manifests, err := read(c.text)
			require.NoError(t, err)
			if err = poolfile.Place(manifests, c.namespace, c.askedFor); c.fault != "" {
				assert.ErrorContains(t, err, c.fault)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, c.want, manifests[0].Key.Namespace)
		})
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		worker, asJSON(f, worker), "kind: List\nitems:\n- " + asJSON(f, worker), aliasBomb(), nested(101), "a: &a [*a]",
	} {
		f.Add(seed)
	}
	schema := hubSchema(f)
	stored := []byte(asJSON(f, worker))
	f.Fuzz(func(t *testing.T, text string) {
		input, err := poolfile.Read([]string{poolfile.Stdin}, false, strings.NewReader(text))
		if err != nil {
			require.ErrorContains(t, err, "standard input")
		} else {
			require.NotZero(t, input)
		}
		for _, m := range input.Pools {
			if err = schema.Check(m); err == nil {
				var applied poolfile.Applied
				if applied, err = schema.Apply(m, stored); err == nil {
					require.Equal(t, m.Key.Name, applied.Pool.Name)
					continue
				}
			}
			require.ErrorContains(t, err, m.Origin.String())
		}
	})
}
