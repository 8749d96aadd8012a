package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

const (
	loopback     = "127.0.0.1"
	startTimeout = 3 * time.Minute
)

// fetchOpenAPI runs one version of kube-apiserver, with its default APIs, for long enough to ask it.
func fetchOpenAPI(ctx context.Context, version string) ([]byte, error) {
	program, err := install(ctx, version)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "sluice-schemas")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	token := rand.Text()
	if err := os.WriteFile(filepath.Join(dir, "tokens.csv"), []byte(token+",admin,admin,system:masters\n"), 0o600); err != nil {
		return nil, err
	}
	ports, err := freePorts(ctx, 3)
	if err != nil {
		return nil, err
	}
	etcd := "http://" + loopback + ":" + ports[0]
	peer := "http://" + loopback + ":" + ports[1]

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for _, args := range [][]string{
		{
			"etcd", "--data-dir=data", "--unsafe-no-fsync", "--listen-client-urls=" + etcd, "--advertise-client-urls=" + etcd,
			"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer, "--initial-cluster=default=" + peer,
		},
		{
			program, "--etcd-servers=" + etcd, "--bind-address=" + loopback, "--advertise-address=" + loopback, "--secure-port=" + ports[2],
			"--endpoint-reconciler-type=none", "--cert-dir=.", "--token-auth-file=tokens.csv", "--authorization-mode=RBAC",
			// The server makes this key for TLS before it needs one for tokens.
			"--service-account-key-file=apiserver.key", "--service-account-signing-key-file=apiserver.key",
			"--service-account-issuer=https://" + loopback, "--service-cluster-ip-range=10.96.0.0/16",
		},
	} {
		cmd := exec.CommandContext(ctx, args[0], args[1:]...)
		cmd.Dir = dir
		if err := cmd.Start(); err != nil {
			return nil, err
		}
		defer func() {
			cancel()
			_ = cmd.Wait() // Being killed is how a server ends.
		}()
	}

	server := apiServer{"https://" + loopback + ":" + ports[2], token, filepath.Join(dir, "apiserver.crt")}
	for {
		_, err = server.get(ctx, "/readyz")
		if err == nil {
			return server.get(ctx, "/openapi/v2")
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("kube-apiserver did not become ready: %w", err)
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// install returns the path of one version of kube-apiserver, which it keeps in the user's cache.
func install(ctx context.Context, version string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(cache, "sluice-tools", "kubernetes-server-"+version)
	program := filepath.Join(prefix, "bin", "kube-apiserver")
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	cmd := exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", "kubernetes-server="+version)
	cmd.Stderr = os.Stderr
	return program, cmd.Run()
}

func freePorts(ctx context.Context, count int) ([]string, error) {
	var ports []string
	for range count {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", loopback+":0")
		if err != nil {
			return nil, err
		}
		defer listener.Close() // Held until all are chosen, so that they differ.
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}

type apiServer struct{ url, token, certificateFile string }

func (s apiServer) get(ctx context.Context, path string) ([]byte, error) {
	certificate, err := os.ReadFile(s.certificateFile)
	if err != nil {
		return nil, err
	}
	config := &rest.Config{Host: s.url, BearerToken: s.token, TLSClientConfig: rest.TLSClientConfig{CAData: certificate}}
	client, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(config))
	if err != nil {
		return nil, err
	}
	return client.Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(ctx)
}
