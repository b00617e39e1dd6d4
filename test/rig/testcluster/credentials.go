package testcluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
)

const (
	certFile  = "tls.crt"
	keyFile   = "tls.key" // Also signs service account tokens.
	tokenFile = "tokens.csv"
)

// Identity is a way to reach the cluster as someone other than the administrator.
type Identity struct {
	// Kubeconfig is the path of a kubeconfig file.
	Kubeconfig string
	// Config has no rate limit.
	Config *rest.Config
}

func (c *Cluster) writeCredentials() error {
	ip, port := c.apiAddress()
	certPEM, keyPEM, err := cert.GenerateSelfSignedCertKey(ip, nil, []string{"localhost"})
	if err != nil {
		return fmt.Errorf("make a certificate: %w", err)
	}
	// A token and not a client certificate, which would win over the token in
	// "kubectl --token".
	token := rand.Text()
	for name, data := range map[string][]byte{
		certFile: certPEM, keyFile: keyPEM, tokenFile: []byte(token + ",admin,admin,system:masters\n"),
	} {
		if err := os.WriteFile(c.path(name), data, 0o600); err != nil {
			return err
		}
	}
	c.Config = &rest.Config{
		Host:            "https://" + ip + ":" + port,
		TLSClientConfig: rest.TLSClientConfig{CAData: certPEM},
		BearerToken:     token,
		QPS:             -1,
	}
	admin, err := c.identity(token)
	c.Kubeconfig = admin.Kubeconfig
	return err
}

func (c *Cluster) identity(token string) (Identity, error) {
	id := Identity{Kubeconfig: c.path("kubeconfig-" + rand.Text()[:8]), Config: rest.CopyConfig(c.Config)}
	id.Config.BearerToken = token
	return id, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: c.Config.Host, CertificateAuthorityData: c.Config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"test": {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}, id.Kubeconfig)
}

// AsServiceAccount returns the identity of an existing service account.
func (c *Cluster) AsServiceAccount(ctx context.Context, namespace, name string) (Identity, error) {
	return c.requestToken(ctx, namespace, name, nil)
}

// AsPod returns the identity that a kubelet would give to an existing pod: its
// service account, with a token that names the pod and its node and that stops
// working when the pod is gone.
func (c *Cluster) AsPod(ctx context.Context, pod *corev1.Pod) (Identity, error) {
	return c.requestToken(ctx, pod.Namespace, pod.Spec.ServiceAccountName,
		&authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID})
}

func (c *Cluster) requestToken(
	ctx context.Context, namespace, name string, bound *authenticationv1.BoundObjectReference,
) (Identity, error) {
	reply, err := c.Client.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{BoundObjectRef: bound, ExpirationSeconds: new(int64(24 * 60 * 60))},
	}, metav1.CreateOptions{})
	if err != nil {
		return Identity{}, fmt.Errorf("get a token for service account %s/%s: %w", namespace, name, err)
	}
	return c.identity(reply.Status.Token)
}
