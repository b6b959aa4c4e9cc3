package cli

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/toolcrib/toolcrib/internal/server"
)

// reloadOnHangUp applies the config file again at each SIGHUP, until ctx ends.
func reloadOnHangUp(ctx context.Context, s *server.Server, name string) {
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	go func() {
		for {
			select {
			case <-hangUps:
				reload(ctx, s, name)
			case <-ctx.Done():
				return
			}
		}
	}()
}

func reload(ctx context.Context, s *server.Server, name string) {
	if name == "" || name == "-" {
		slog.Warn("SIGHUP does nothing, as --config names no file")
		return
	}
	file, err := readConfig(name)
	if err == nil {
		err = s.Reload(ctx, file)
	}
	if err != nil {
		slog.Error("the config file was not applied, and nothing has changed", "error", err)
		return
	}
	slog.Info("the config file was applied again", "file", name)
}
