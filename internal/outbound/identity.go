package outbound

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/hex"
	"net/http"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/toolcrib/toolcrib/internal/tool"
)

var signer = v4.NewSigner()

// sign adds AWS Signature 4, if the auth is of that type. It uses the keys that it is given, and looks for no others.
func sign(ctx context.Context, request *http.Request, body []byte, auth *tool.Auth) error {
	if auth.Type != tool.AuthAWS {
		return nil
	}
	sum := sha256.Sum256(body)
	digest, isS3 := hex.EncodeToString(sum[:]), auth.Service == "s3"
	if isS3 {
		request.Header.Set("X-Amz-Content-Sha256", digest)
	}
	keys := aws.Credentials{AccessKeyID: auth.AccessKeyID, SecretAccessKey: auth.SecretAccessKey, SessionToken: auth.SessionToken}
	return signer.SignHTTP(ctx, keys, request, digest, auth.Service, auth.Region, time.Now(),
		func(options *v4.SignerOptions) { options.DisableURIPathEscaping = isS3 })
}

// certified has connections of its own for one origin, so that no other request or redirect goes out under the certificate.
type certified struct {
	plain, own transport
	origin     string
}

func (c certified) RoundTrip(request *http.Request) (*http.Response, error) {
	if tool.Origin(request.URL.String()) == c.origin {
		return c.own.RoundTrip(request)
	}
	return c.plain.RoundTrip(request)
}

// Certified returns a copy of a guard's client that shows the auth's certificate, if it has one, to the origin of an address.
func Certified(client *http.Client, auth *tool.Auth, address string) *http.Client {
	plain, guarded := client.Transport.(transport)
	if auth.Certificate == "" || !guarded {
		return client
	}
	key := tool.Digest(auth.Certificate, auth.CertificateKey)
	own, known := plain.certified.Load(key)
	if !known {
		pool, certificate, privateKey := plain.Clone(), []byte(auth.Certificate), []byte(auth.CertificateKey)
		load := sync.OnceValues(func() (tls.Certificate, error) { return tls.X509KeyPair(certificate, privateKey) })
		pool.TLSClientConfig.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			pair, err := load()
			if err != nil {
				return nil, tool.ConnectionRequired.Errorf("the client certificate has no key that fits it")
			}
			return &pair, nil
		}
		own, _ = plain.certified.LoadOrStore(key, transport{Transport: pool})
	}
	shown := *client
	shown.Transport = certified{plain, own.(transport), tool.Origin(address)}
	return &shown
}
