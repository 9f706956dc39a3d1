package settings_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

// parameterStore points the process at a stand-in that holds plain parameters under /keeper/.
func parameterStore(t *testing.T, parameters map[string]string) *fakeaws.Server {
	t.Helper()
	aws := fakeaws.Start()
	t.Cleanup(aws.Close)
	aws.Setenv(t)
	for name, value := range parameters {
		aws.PutParameter(fakeaws.Parameter{Name: "/keeper/" + name, Value: value})
	}
	return aws
}

func TestFlagBeatsFileBeatsSSM(t *testing.T) {
	aws := parameterStore(t, map[string]string{"long-grace": "3m", "wait": "3s", "workers": "3\n", "nested/other": "x"})
	aws.PutParameter(fakeaws.Parameter{Name: "/keeper/selector", Value: "shard=a", Secure: true})
	aws.SetPaging(fakeaws.Paging{Size: 1, EmptyPages: true})
	file := write(t, configPath(t), "long-grace: 2m\nwait: 2s")
	loader, got := command(t, "--config-ssm-path=/keeper", "--config", file, "--long-grace=1m")

	assert.Empty(t, awaited(t, loader))
	assert.Equal(t, values{grace: time.Minute, wait: 2 * time.Second, workers: 3, level: "info", selector: "shard=a"},
		*got)
}

func TestLateFileOverridesABadParameter(t *testing.T) {
	parameterStore(t, map[string]string{"wait": "soon-ish"})
	path := configPath(t)
	loader, got := command(t, "--config-ssm-path=/keeper/", "--config", path)
	assert.Contains(t, awaited(t, loader), "config-file")

	write(t, path, "wait: 2s")
	assert.Empty(t, awaited(t, loader))
	assert.Equal(t, 2*time.Second, got.wait)
}

func TestSSMIsAwaitedUntilItAnswersWithSomething(t *testing.T) {
	aws := parameterStore(t, nil)
	loader, got := command(t, "--config-ssm-path=/keeper/")

	t.Setenv("AWS_REGION", "")
	assert.Contains(t, awaited(t, loader), "set AWS_REGION")
	t.Setenv("AWS_REGION", fakeaws.Region)

	for fault, want := range map[fakeaws.Fault]string{fakeaws.Denied: "AccessDenied", fakeaws.Throttle: "Throttling"} {
		aws.SetFault(fakeaws.OperatorAccessKey, fault)
		assert.Contains(t, awaited(t, loader), want)
	}

	aws.SetFault(fakeaws.OperatorAccessKey, fakeaws.Healthy)
	assert.Contains(t, awaited(t, loader), "ssm: SSM path /keeper/ is empty")

	aws.PutParameter(fakeaws.Parameter{Name: "/keeper/elect", Value: "true"})
	assert.Empty(t, awaited(t, loader))
	assert.True(t, got.elect)
}

func TestWrongParameterIsShownUnlessItIsSecure(t *testing.T) {
	// The parser of ratio quotes its input; colour is unknown.
	for _, name := range []string{"long-grace", "elect", "ratio", "colour"} {
		t.Run(name, func(t *testing.T) {
			aws := parameterStore(t, map[string]string{name: "hunter2"})
			loader, _ := command(t, "--config-ssm-path=/keeper/")
			_, err := loader.Load(t.Context())
			assert.ErrorContains(t, err, `"hunter2"`)

			aws.PutParameter(fakeaws.Parameter{Name: "/keeper/" + name, Value: "hunter2", Secure: true})
			_, err = loader.Load(t.Context())
			require.ErrorContains(t, err, "SSM parameter /keeper/"+name)
			assert.NotContains(t, err.Error(), "hunter2")
		})
	}
}

func TestAPathThatHoldsTooMuchIsNotRead(t *testing.T) {
	aws := parameterStore(t, nil)
	for i := range 300 {
		aws.PutParameter(fakeaws.Parameter{Name: "/keeper/" + strconv.Itoa(i), Value: strings.Repeat("a", 4096)})
	}
	loader, _ := command(t, "--config-ssm-path=/keeper/")
	assert.Contains(t, awaited(t, loader), "it holds more than the limit of 1048576 bytes")

	parameterStore(t, map[string]string{"selector": strings.Repeat("a", 2<<20)})
	assert.Contains(t, awaited(t, loader), "too large")
}
