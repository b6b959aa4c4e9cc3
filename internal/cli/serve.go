package cli

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/server"
)

const (
	defaultData = "toolcrib-data"
	// drainTime is within the 30 seconds that container platforms allow by default.
	drainTime = 25 * time.Second
)

func serveCommand() *cobra.Command {
	command := newCommand("serve", "run the server", runServer)
	addServer(command.Flags(), defaultData)
	addDatabase(command.Flags())
	readFromEnvironment(command.Flags())
	return command
}

func runServer(ctx context.Context, in input) error {
	options, err := serverOptions(in)
	if err != nil {
		return err
	}
	return serve(ctx, options, func(s *server.Server) error {
		reloadOnHangUp(ctx, s, in.text("config"))
		if s.NewAdminKey != "" {
			say("Admin API key, shown only now: %s\n", s.NewAdminKey)
		}
		if s.OwnerLink != "" {
			say("Create the dashboard's owner: %s\n", s.OwnerLink)
		}
		say("Toolcrib is ready at %s\n", s.URL)
		return nil
	})
}

func addServer(flags *pflag.FlagSet, data string) {
	flags.String("listen", defaultListen, "the `ADDRESS` to listen on")
	addData(flags, data)
	flags.String("config", "", "a config `FILE` to apply before serving, and again at SIGHUP")
	flags.String("public-url", "", "the `URL` at which people and clients reach the server")
	flags.StringArray("allow-address", nil, "let tools reach an internal `ADDRESS`, as [ORGANISATION=]HOST_OR_CIDR[:PORT]")
	flags.String("ca-file", "", "also trust the certificate authorities in this PEM `FILE`")
	flags.String("egress-proxy", "", "send every outbound request through the proxy at this `URL`")
	flags.StringArray("egress-direct", nil, "reach this `HOST_OR_CIDR[:PORT]` without the egress proxy")
	flags.StringArray("trusted-proxy", nil, "believe X-Forwarded-For from this `ADDRESS_OR_CIDR`")
	flags.String("mcp-registry", "https://registry.modelcontextprotocol.io", "the `URL` of the MCP Registry that builders search, or off")
	flags.Duration("retention", 0, "delete finished calls and conversations after this `DURATION`, such as 2160h; never unless set")
	flags.String("metrics-listen", "", "also serve /metrics, with no key, on this `ADDRESS`")
	flags.String("log-format", "text", "the log's `FORMAT`: text or json")
	flags.String("log-level", "info", "the least `LEVEL` to log: debug, info, warn or error")
}

func addData(flags *pflag.FlagSet, folder string) {
	flags.String("data", folder, "the `FOLDER` for SQLite and the master key")
}

func addDatabase(flags *pflag.FlagSet) {
	flags.String("database", "", "use PostgreSQL at this postgres:// `ADDRESS`")
}

func serverOptions(in input) (options server.Options, err error) {
	options = server.Options{
		Listen: in.text("listen"), Data: in.text("data"), Database: in.text("database"),
		PublicURL: in.text("public-url"), AllowAddresses: in.list("allow-address"),
		AdminKey: os.Getenv("TOOLCRIB_ADMIN_KEY"), MasterKey: os.Getenv("TOOLCRIB_MASTER_KEY"),
		PreviousMasterKey: os.Getenv("TOOLCRIB_PREVIOUS_MASTER_KEY"), Version: version(),
		MetricsListen:  in.text("metrics-listen"),
		TrustedProxies: in.list("trusted-proxy"), Retention: in.duration("retention"),
		Network: outbound.Options{Proxy: in.text("egress-proxy"), Direct: in.list("egress-direct")},
	}
	if err := startLog(in); err != nil {
		return options, err
	}
	if options.Retention != 0 && options.Retention < time.Second {
		return options, errors.New("--retention must be 1s or more, or 0 to keep everything")
	}
	if name := in.text("ca-file"); name != "" {
		if options.Network.Roots, err = readRoots(name); err != nil {
			return options, fmt.Errorf("--ca-file: %w", err)
		}
	}
	// An empty address would mean every interface, and an empty variable is easily left behind.
	if options.Listen == "" || options.Data == "" {
		return options, errors.New("--listen (TOOLCRIB_LISTEN) and --data (TOOLCRIB_DATA) cannot be empty")
	}
	if options.PublicURL != "" {
		if err := checkPublicURL(options.PublicURL); err != nil {
			return options, err
		}
	}
	if options.MCPRegistry = in.text("mcp-registry"); options.MCPRegistry == "off" || options.MCPRegistry == "" {
		options.MCPRegistry = ""
	} else if _, err := parseBaseURL("--mcp-registry", options.MCPRegistry); err != nil {
		return options, err
	}
	if name := in.text("config"); name != "" {
		options.Config, err = readConfig(name)
	}
	return options, err
}

// readRoots adds a file's certificates to the system's.
func readRoots(name string) (*x509.CertPool, error) {
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err == nil && !roots.AppendCertsFromPEM(bytes.TrimPrefix(text, []byte("\uFEFF"))) {
		err = fmt.Errorf("%s holds no certificate in PEM, which starts with -----BEGIN CERTIFICATE-----", name)
	}
	return roots, err
}

func checkPublicURL(address string) error {
	parsed, err := parseBaseURL("--public-url", address)
	if err == nil && strings.Trim(parsed.Path, "/") != "" {
		return errors.New("--public-url cannot have a path: the dashboard and the API are served from the root of their host")
	}
	return err
}

// ballast keeps a small heap from being collected many times a second under load. It is never touched, so it
// takes no memory. It comes in pieces because Go zeroes all of an allocation that overlaps a used page.
func ballast() (pieces [32][]byte) {
	for i := range pieces {
		pieces[i] = make([]byte, 1<<20)
	}
	return pieces
}

// serve runs a server until ctx ends.
func serve(ctx context.Context, options server.Options, ready func(*server.Server) error) error {
	defer runtime.KeepAlive(ballast())
	flush, err := startTracing(ctx)
	if err != nil {
		return err
	}
	defer flush()
	s, err := server.Start(ctx, options)
	if err != nil {
		return err
	}
	if s.MetricsURL != "" {
		say("Metrics are at %s\n", s.MetricsURL)
	}
	if err = ready(s); err == nil {
		<-ctx.Done()
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	if stopErr := s.Shutdown(drain); err == nil {
		return stopErr
	}
	return err
}
