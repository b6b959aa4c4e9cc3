package cli

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/toolcrib/toolcrib/internal/outbound"
)

// collector posts spans as OTLP over HTTP. OpenTelemetry's own client for that links all of gRPC.
type collector struct {
	client  *http.Client
	address string
	header  http.Header
}

func otlpSetting(name string) string {
	return strings.TrimSpace(cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name)))
}

// newCollector reads the standard variables.
func newCollector() (*collector, error) {
	address, err := url.Parse(otlpSetting("ENDPOINT"))
	if err != nil || address.Host == "" {
		return nil, errors.New("OTEL_EXPORTER_OTLP_ENDPOINT must be a URL that starts with http:// or https://")
	}
	if os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") == "" {
		address = address.JoinPath("v1/traces")
	}
	if strings.EqualFold(otlpSetting("INSECURE"), "true") {
		address.Scheme = "http"
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute}
	if transport.TLSClientConfig, err = otlpTLS(); err != nil {
		return nil, err
	}
	milliseconds, _ := strconv.Atoi(otlpSetting("TIMEOUT"))
	c := &collector{
		client:  &http.Client{Transport: transport, Timeout: cmp.Or(time.Duration(milliseconds)*time.Millisecond, 10*time.Second)},
		address: address.String(), header: http.Header{"Content-Type": {"application/x-protobuf"}},
	}
	for pair := range strings.SplitSeq(otlpSetting("HEADERS"), ",") {
		name, escaped, found := strings.Cut(pair, "=")
		if value, err := url.PathUnescape(escaped); found && err == nil {
			c.header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
		}
	}
	if otlpSetting("PROTOCOL") == "http/json" {
		c.header.Set("Content-Type", "application/json")
	}
	if otlpSetting("COMPRESSION") == "gzip" {
		c.header.Set("Content-Encoding", "gzip")
	}
	return c, nil
}

func otlpTLS() (*tls.Config, error) {
	config := new(tls.Config)
	if file := otlpSetting("CERTIFICATE"); file != "" {
		roots, _ := os.ReadFile(file)
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(roots) {
			return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_CERTIFICATE: no certificate can be read from %s", file)
		}
	}
	if file := otlpSetting("CLIENT_CERTIFICATE"); file != "" {
		own, err := tls.LoadX509KeyPair(file, otlpSetting("CLIENT_KEY"))
		if err != nil {
			return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE: %w", err)
		}
		config.Certificates = []tls.Certificate{own}
	}
	return config, nil
}

func (*collector) Start(context.Context) error { return nil }

func (*collector) Stop(context.Context) error { return nil }

// UploadTraces tries again until ctx ends, which the batcher bounds.
func (c *collector) UploadTraces(ctx context.Context, spans []*otlp.ResourceSpans) error {
	body, err := c.encode(&otlp.TracesData{ResourceSpans: spans}) // the same bytes as an export request
	if err != nil {
		return err
	}
	for delay := time.Second; ; delay *= 2 {
		wait, err := c.post(ctx, body, delay)
		if wait == 0 {
			return err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return err
		}
	}
}

var passingStatuses = []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}

// post returns how long to wait before another attempt, or 0 if there is to be none.
func (c *collector) post(ctx context.Context, body []byte, delay time.Duration) (wait time.Duration, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.address, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header = c.header
	response, err := c.client.Do(request)
	if err != nil {
		return delay, err
	}
	defer response.Body.Close()
	said, _ := io.ReadAll(io.LimitReader(response.Body, 500))
	if response.StatusCode/100 == 2 {
		return 0, nil
	}
	if slices.Contains(passingStatuses, response.StatusCode) {
		wait = max(delay, outbound.RetryAfter(response.Header))
	}
	return wait, fmt.Errorf("the collector answered %s: %q", response.Status, said)
}

// spanIDs are in hex in OTLP's JSON, where protobuf's own has base64.
var spanIDs = regexp.MustCompile(`("(?:traceId|spanId|parentSpanId)":\s*")([^"]*)`)

func (c *collector) encode(data *otlp.TracesData) (body []byte, err error) {
	if c.header.Get("Content-Type") == "application/json" {
		body, err = protojson.MarshalOptions{UseEnumNumbers: true}.Marshal(data)
		body = spanIDs.ReplaceAllFunc(body, func(member []byte) []byte {
			parts := spanIDs.FindSubmatch(member)
			id, _ := base64.StdEncoding.DecodeString(string(parts[2]))
			return fmt.Appendf(nil, "%s%x", parts[1], id)
		})
	} else {
		body, err = proto.Marshal(data)
	}
	if err != nil || c.header.Get("Content-Encoding") == "" {
		return body, err
	}
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(body) // a buffer takes all
	err = packer.Close()
	return packed.Bytes(), err
}
