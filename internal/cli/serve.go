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

	"github.com/urfave/cli/v3"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/server"
)

const (
	defaultData = "toolcrib-data"
	// drainTime is within the 30 seconds that container platforms allow by default.
	drainTime = 25 * time.Second
)

func serveCommand() *cli.Command {
	flags := serverFlags(defaultData, databaseFlag())
	return &cli.Command{Name: "serve", Usage: "run the server", Flags: flags, Action: func(ctx context.Context, command *cli.Command) error {
		options, err := serverOptions(command)
		if err != nil {
			return err
		}
		return serve(ctx, options, func(s *server.Server) error {
			reloadOnHangUp(ctx, s, command.String("config"))
			if s.NewAdminKey != "" {
				say("Admin API key, shown only now: %s\n", s.NewAdminKey)
			}
			if s.OwnerLink != "" {
				say("Create the dashboard's owner: %s\n", s.OwnerLink)
			}
			say("Toolcrib is ready at %s\n", s.URL)
			return nil
		})
	}}
}

func serverFlags(data string, more ...cli.Flag) []cli.Flag {
	return append([]cli.Flag{
		&cli.StringFlag{Name: "listen", Value: defaultListen, Usage: "the `ADDRESS` to listen on", Sources: cli.EnvVars("TOOLCRIB_LISTEN")},
		dataFlag(data),
		&cli.StringFlag{
			Name: "config", Usage: "a config `FILE` to apply before serving, and again at SIGHUP", Sources: cli.EnvVars("TOOLCRIB_CONFIG"),
		},
		&cli.StringFlag{
			Name: "public-url", Usage: "the `URL` at which people and clients reach the server", Sources: cli.EnvVars("TOOLCRIB_PUBLIC_URL"),
		},
		&cli.StringSliceFlag{Name: "allow-address", Usage: "let tools reach an internal `[ORGANISATION=]HOST_OR_CIDR[:PORT]`",
			Sources: cli.EnvVars("TOOLCRIB_ALLOW_ADDRESS")},
		&cli.StringFlag{
			Name: "ca-file", Usage: "also trust the certificate authorities in this PEM `FILE`", Sources: cli.EnvVars("TOOLCRIB_CA_FILE"),
		},
		&cli.StringFlag{Name: "egress-proxy", Usage: "send every outbound request through the proxy at this `URL`",
			Sources: cli.EnvVars("TOOLCRIB_EGRESS_PROXY")},
		&cli.StringSliceFlag{Name: "egress-direct", Usage: "reach this `HOST_OR_CIDR[:PORT]` without the egress proxy",
			Sources: cli.EnvVars("TOOLCRIB_EGRESS_DIRECT")},
		&cli.StringSliceFlag{
			Name: "trusted-proxy", Usage: "believe X-Forwarded-For from this `ADDRESS_OR_CIDR`", Sources: cli.EnvVars("TOOLCRIB_TRUSTED_PROXY"),
		},
		&cli.StringFlag{
			Name: "mcp-registry", Value: "https://registry.modelcontextprotocol.io", Sources: cli.EnvVars("TOOLCRIB_MCP_REGISTRY"),
			Usage: "the `URL` of the MCP Registry that builders search, or off",
		},
		&cli.DurationFlag{Name: "retention", Usage: "delete finished calls and conversations after this `DURATION`, such as 2160h",
			DefaultText: "never", Sources: cli.EnvVars("TOOLCRIB_RETENTION")},
		&cli.StringFlag{
			Name: "metrics-listen", Usage: "also serve /metrics, with no key, on this `ADDRESS`", Sources: cli.EnvVars("TOOLCRIB_METRICS_LISTEN"),
		},
		&cli.StringFlag{
			Name: "log-format", Value: "text", Usage: "the log's `FORMAT`: text or json", Sources: cli.EnvVars("TOOLCRIB_LOG_FORMAT"),
		},
		&cli.StringFlag{Name: "log-level", Value: "info",
			Usage: "the least `LEVEL` to log: debug, info, warn or error", Sources: cli.EnvVars("TOOLCRIB_LOG_LEVEL")},
	}, more...)
}

func dataFlag(folder string) cli.Flag {
	return &cli.StringFlag{
		Name: "data", Value: folder, Usage: "the `FOLDER` for SQLite and the master key", Sources: cli.EnvVars("TOOLCRIB_DATA"),
	}
}

func databaseFlag() cli.Flag {
	return &cli.StringFlag{Name: "database", Usage: "use PostgreSQL at this postgres:// `ADDRESS`", Sources: cli.EnvVars("TOOLCRIB_DATABASE")}
}

func serverOptions(command *cli.Command) (options server.Options, err error) {
	options = server.Options{
		Listen: command.String("listen"), Data: command.String("data"), Database: command.String("database"),
		PublicURL: command.String("public-url"), AllowAddresses: command.StringSlice("allow-address"),
		AdminKey: os.Getenv("TOOLCRIB_ADMIN_KEY"), MasterKey: os.Getenv("TOOLCRIB_MASTER_KEY"),
		PreviousMasterKey: os.Getenv("TOOLCRIB_PREVIOUS_MASTER_KEY"), Version: version(),
		MetricsListen:  command.String("metrics-listen"),
		TrustedProxies: command.StringSlice("trusted-proxy"), Retention: command.Duration("retention"),
		Network: outbound.Options{Proxy: command.String("egress-proxy"), Direct: command.StringSlice("egress-direct")},
	}
	if err := startLog(command); err != nil {
		return options, err
	}
	if options.Retention != 0 && options.Retention < time.Second {
		return options, errors.New("--retention must be 1s or more, or 0 to keep everything")
	}
	if name := command.String("ca-file"); name != "" {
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
	if options.MCPRegistry = command.String("mcp-registry"); options.MCPRegistry == "off" || options.MCPRegistry == "" {
		options.MCPRegistry = ""
	} else if _, err := parseBaseURL("--mcp-registry", options.MCPRegistry); err != nil {
		return options, err
	}
	if name := command.String("config"); name != "" {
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
