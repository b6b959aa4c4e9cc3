package outbound_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
)

// paperNetwork resolves from a table and notes what is dialled. It opens no socket.
type paperNetwork struct {
	mu      sync.Mutex
	names   map[string]string
	dialled []string
}

func (n *paperNetwork) guard(t *testing.T, allow ...string) *outbound.Guard {
	t.Helper()
	guard, err := outbound.NewGuard(allow, &outbound.Options{
		Resolve: func(_ context.Context, host string) (ips []netip.Addr, _ error) {
			n.mu.Lock()
			defer n.mu.Unlock()
			for ip := range strings.FieldsSeq(n.names[host]) {
				ips = append(ips, netip.MustParseAddr(ip))
			}
			return ips, nil
		},
		Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			n.mu.Lock()
			defer n.mu.Unlock()
			n.dialled = append(n.dialled, address)
			return nil, errors.New("no sockets here")
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return guard
}

func codeOf(err error) tool.Code {
	if refusal, ok := errors.AsType[*tool.Error](err); ok {
		return refusal.Code
	}
	return ""
}

func TestOnlyPublicAddressesPass(t *testing.T) {
	network := &paperNetwork{names: map[string]string{"shop.example": "93.184.216.34", "db.example": "10.0.0.5"}}
	guard := network.guard(t)
	for code, urls := range map[tool.Code]string{
		"": `https://shop.example/a/{id}?b={{auth.c}} http://93.184.216.34:8080 https://[2606:4700::1] HTTPS://unknown.example
			http://[64:ff9b::5db8:d822]`,
		tool.OutboundSchemeRefused: `ftp://shop.example file:///etc/hosts shop.example/a gopher://shop.example`,
		tool.OutboundAddressRefused: `http://db.example http://127.0.0.1 http://localhost:3000 http://LOCALHOST. http://a.localhost
			http://0.0.0.0 http://10.1.2.3 http://172.16.0.1 http://192.168.1.1 http://100.64.0.1 http://224.0.0.1 http://127.0.0.1.
			http://169.254.169.254 http://168.63.129.16 http://metadata.google.internal http://[::1] http://[::] http://[fd00::1]
			http://[fe80::1%25eth0] http://[::ffff:127.0.0.1] http://[64:ff9b::7f00:1] http://[2002:7f00:1::] http://[::7f00:1]
			http://2130706433 http://0x7f000001 http://0177.0.0.1 http://127.1 http://１２７.０.０.１ http://shop.example@127.0.0.1`,
	} {
		for url := range strings.FieldsSeq(urls) {
			err := guard.Check(t.Context(), "default", url)
			if codeOf(err) != code || code != "" && !strings.Contains(err.Error(), "--allow-address") {
				t.Errorf("%s: got %v, want %q", url, err, code)
			}
		}
	}
	if len(network.dialled) > 0 {
		t.Errorf("a check dialled %v", network.dialled)
	}
}

func TestAllowList(t *testing.T) {
	network := &paperNetwork{names: map[string]string{"api.corp": "192.168.0.9", "sly.corp": "169.254.169.254"}}
	guard := network.guard(t, "10.0.0.0/8:8443", "API.corp", "sly.corp",
		"acme=172.16.0.1", "169.254.0.0/16", "[fd00::1]:80", "fd00::/8:81", "::1")
	for _, c := range []struct {
		organisation, url string
		admitted          bool
	}{
		{"default", "https://10.2.3.4:8443", true},
		{"default", "https://10.2.3.4", false},
		{"acme", "https://10.2.3.4:8443", false},
		{"default", "http://api.corp:9", true},
		{"default", "http://192.168.0.9", false},
		{"acme", "http://172.16.0.1:1", true},
		{"default", "http://172.16.0.1:1", false},
		{"default", "http://169.254.1.2", true},
		{"default", "http://169.254.169.254", false},
		{"default", "http://[::ffff:169.254.169.254]", false},
		{"default", "http://sly.corp", false},
		{"default", "http://[fd00::1]", true},
		{"default", "http://[fd00::2]:81", true},
		{"default", "http://[fd00:ec2::254]:81", false},
		{"default", "http://localhost", true},
	} {
		if err := guard.Check(t.Context(), c.organisation, c.url); (err == nil) != c.admitted {
			t.Errorf("%s for %s: %v", c.url, c.organisation, err)
		}
	}
}

func TestMalformedAllowEntries(t *testing.T) {
	for _, entry := range []string{"", "=a", "a=", "http://a", "*.corp", "10.0.0.0/33", "a:0", "a:70000", "10.1", "169.254.169.254"} {
		if _, err := outbound.NewGuard([]string{entry}, nil); err == nil {
			t.Errorf("%q was accepted", entry)
		}
	}
}

func TestEachConnectionIsJudgedAgain(t *testing.T) {
	network := &paperNetwork{names: map[string]string{"shop.example": "93.184.216.34"}}
	guard := network.guard(t)
	if err := guard.Check(t.Context(), "default", "http://shop.example"); err != nil {
		t.Fatal(err)
	}
	network.names["shop.example"] = "10.0.0.5"
	_, failure := exchange(t, guard.Client("default"), http.MethodGet, "http://shop.example")
	if failure.Code != tool.OutboundAddressRefused || failure.Delivery != tool.Unsent || failure.Transient {
		t.Errorf("got %+v", failure)
	}
	network.names["shop.example"] = "10.0.0.5 93.184.216.34 93.184.216.35"
	exchange(t, guard.Client("default"), http.MethodGet, "http://shop.example")
	if want := []string{"93.184.216.34:80", "93.184.216.35:80"}; !slices.Equal(network.dialled, want) {
		t.Errorf("dialled %v, want %v", network.dialled, want)
	}
}

func TestEmbeddingAnAddressDoesNotChangeTheVerdict(t *testing.T) {
	guard := new(paperNetwork).guard(t)
	rapid.Check(t, func(t *rapid.T) {
		first := rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte{10, 100, 127, 169, 172, 192})).Draw(t, "first")
		ip := netip.AddrFrom4([4]byte{first, rapid.Byte().Draw(t, "second"), 0, 1}).String()
		want := codeOf(guard.Check(t.Context(), "default", "http://"+ip))
		for _, prefix := range []string{"::ffff:", "64:ff9b::"} {
			if got := codeOf(guard.Check(t.Context(), "default", "http://["+prefix+ip+"]")); got != want {
				t.Fatalf("%s%s: %q, but %q when plain", prefix, ip, got, want)
			}
		}
	})
}
