package spoke_test

import (
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	api "k8s.io/client-go/tools/clientcmd/api"

	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/test/lab/fakespoke"
)

func targetWith(
	t *testing.T, server *fakespoke.Server, change func(*api.Config, *api.Cluster, *api.AuthInfo),
) spoke.Target {
	config, target := server.Config(), targetOf(server)
	change(config, config.Clusters[fakespoke.Entry], config.AuthInfos[fakespoke.Entry])
	text, err := clientcmd.Write(*config)
	require.NoError(t, err)
	target.Kubeconfig = string(text)
	return target
}

func TestRefusedKubeconfigsNameTheCauseAndNoSecret(t *testing.T) {
	t.Parallel()
	const secret = "hunter2"
	server, path := startSpoke(t), t.TempDir()+"/"+secret
	refused := func(target spoke.Target, says string) {
		t.Helper()
		_, fault := spoke.Read(t.Context(), target)
		require.NotNil(t, fault, says)
		assert.Equal(t, problem.InvalidKubeconfig, fault.Reason, says)
		assert.Contains(t, fault.Message, says)
		assert.Contains(t, fault.Message, "Secret admin-kubeconfig")
		assert.NotContains(t, fault.Error(), secret)
		assert.NotContains(t, fault.Error(), server.Config().AuthInfos[fakespoke.Entry].Token)
		assert.Equal(t, fault, newFleet(t).member("prod", "worker", target).awaitProblem())
	}

	for says, change := range map[string]func(*api.Config, *api.Cluster, *api.AuthInfo){
		"uses exec,": func(_ *api.Config, _ *api.Cluster, u *api.AuthInfo) { u.Exec = &api.ExecConfig{Command: path} },
		"auth-provider": func(_ *api.Config, _ *api.Cluster, u *api.AuthInfo) {
			u.AuthProvider = &api.AuthProviderConfig{Name: secret}
		},
		"tokenFile":          func(_ *api.Config, _ *api.Cluster, u *api.AuthInfo) { u.TokenFile = path },
		"client-certificate": func(_ *api.Config, _ *api.Cluster, u *api.AuthInfo) { u.ClientCertificate = path },
		"client-key":         func(_ *api.Config, _ *api.Cluster, u *api.AuthInfo) { u.ClientKey = path },
		"key are not valid":  func(_ *api.Config, _ *api.Cluster, u *api.AuthInfo) { u.ClientKeyData = []byte(secret) },
		"and a password": func(_ *api.Config, _ *api.Cluster, u *api.AuthInfo) {
			u.Username = "admin"
			u.Password = secret
		},

		"certificate-authority": func(_ *api.Config, c *api.Cluster, _ *api.AuthInfo) {
			c.CertificateAuthority = path
		},
		"its certificates": func(_ *api.Config, c *api.Cluster, _ *api.AuthInfo) {
			c.CertificateAuthorityData = []byte(secret)
		},
		"insecure-skip-tls-verify": func(_ *api.Config, c *api.Cluster, _ *api.AuthInfo) {
			c.InsecureSkipTLSVerify = true
		},
		"not an https URL": func(_ *api.Config, c *api.Cluster, _ *api.AuthInfo) {
			c.Server = "http://me:" + secret + "@" + server.Address
		},
		"proxy-url": func(_ *api.Config, c *api.Cluster, _ *api.AuthInfo) { c.ProxyURL = "://" + secret },

		"current-context": func(c *api.Config, _ *api.Cluster, _ *api.AuthInfo) { c.CurrentContext = secret },
		"exec and tokenFile": func(c *api.Config, _ *api.Cluster, _ *api.AuthInfo) {
			c.AuthInfos["unused"] = &api.AuthInfo{TokenFile: path, Exec: &api.ExecConfig{Command: path}}
		},
	} {
		refused(targetWith(t, server, change), says)
	}
	for says, text := range map[string]string{
		"empty":                  "",
		"not text":               "\x00\xff" + secret,
		"not a valid kubeconfig": "users: [" + secret,
		"1 MiB":                  server.Kubeconfig() + strings.Repeat("#", 1<<20),
	} {
		refused(spoke.Target{Secret: "admin-kubeconfig", Kubeconfig: text}, says)
	}
	refused(spoke.Target{Secret: "admin-kubeconfig", Unreadable: "it does not exist"}, "it does not exist")

	_, ever := server.Connections()
	assert.Zero(t, ever)
}

func TestUsableTargets(t *testing.T) {
	t.Parallel()
	server, stopped := startSpoke(t), startSpoke(t)
	require.NoError(t, stopped.Stop())
	_, port, err := net.SplitHostPort(server.Address)
	require.NoError(t, err)
	saved := func(text string) spoke.Target { return spoke.Target{InfraID: infraID, Kubeconfig: text} }
	at := func(address, url, ip string) spoke.Target {
		target := targetWith(t, server, func(_ *api.Config, c *api.Cluster, _ *api.AuthInfo) { c.Server = address })
		target.URL, target.IP = url, ip
		return target
	}

	for name, target := range map[string]spoke.Target{
		"a byte order mark": saved("\ufeff" + server.Kubeconfig()),
		"CRLF":              saved(strings.ReplaceAll(server.Kubeconfig(), "\n", "\r\n")),
		"a token with its newline": targetWith(t, server,
			func(_ *api.Config, _ *api.Cluster, u *api.AuthInfo) { u.Token += "\n" }),
		"a trailing slash":     at("https://"+server.Address+"/", "", ""),
		"a URL override":       at("https://"+stopped.Address, "https://"+server.Address, ""),
		"one without a scheme": at("https://"+stopped.Address, server.Address, ""),
		"an IP override":       at("https://"+fakespoke.Hostname+":"+port, "", "127.0.0.1"),
		"both overrides":       at("https://"+stopped.Address, fakespoke.Hostname+":"+port, "127.0.0.1"),
	} {
		snapshot, problem := spoke.Read(t.Context(), target)
		if assert.Nil(t, problem, name) {
			assertWhole(t, snapshot)
		}
	}
	awaitOpenConnections(t, server, 0)

	_, problem := spoke.Read(t.Context(), at("https://other.invalid:"+port, "", "127.0.0.1"))
	require.NotNil(t, problem, "with an IP override, the certificate still has to be for the host")
	assert.Contains(t, problem.Message, "TLS certificate")
}

func TestACertificateWithoutItsKeyIsNotSent(t *testing.T) {
	t.Parallel()
	_, fault := spoke.Read(t.Context(),
		targetWith(t, startSpoke(t), func(_ *api.Config, _ *api.Cluster, u *api.AuthInfo) { u.ClientKeyData = nil }))
	require.NotNil(t, fault)
	assert.Contains(t, fault.Message, "401")
}
