package client

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"time"

	"github.com/toolcrib/toolcrib/internal/control/redact"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

const (
	stopGrace = 2 * time.Second
	maxTail   = 2000
)

// inherited are the only variables that a program gets from Toolcrib's environment, which holds its keys.
var inherited = []string{"PATH", "HOME", "LANG", "TMPDIR", "SYSTEMROOT", "USERPROFILE", "APPDATA"}

// program is a running stdio server.
type program struct {
	server *tool.MCPServer
	outbox chan message
	board  *switchboard
}

// launch runs a server's program until life ends.
func launch(life context.Context, server *tool.MCPServer, board *switchboard) *pipe {
	running := &program{server, make(chan message), board}
	wire := &pipe{ended: make(chan struct{}), gone: "the MCP server's program is not running; the log says why"}
	wire.send = func(ctx context.Context, sent message, _ handling) *tool.Failure {
		select {
		case running.outbox <- sent:
			return nil
		case <-wire.ended:
		case <-ctx.Done():
		}
		return wire.failure(tool.Unsent)
	}
	go func() {
		defer close(wire.ended)
		var complaints tail
		if err := running.run(life, &complaints); life.Err() == nil {
			said := redact.Secrets(tool.Result{Content: complaints.text}, meta.SecretValues(server.Secrets())).Content
			slog.Warn("an MCP server's program ended", "server", server.Name, "error", err, "stderr", string(said))
		}
	}()
	return wire
}

// tail keeps the last whole lines that are written to it.
type tail struct{ text []byte }

func (t *tail) Write(more []byte) (int, error) {
	if t.text = append(t.text, more...); len(t.text) > maxTail {
		_, t.text, _ = bytes.Cut(t.text[len(t.text)-maxTail:], []byte("\n"))
	}
	return len(more), nil
}

func (p *program) run(life context.Context, stderr io.Writer) error {
	life, end := context.WithCancel(life)
	defer end()
	command := exec.CommandContext(life, p.server.Command, p.server.Args...)
	command.Env = []string{}
	for _, name := range inherited {
		if value, set := os.LookupEnv(name); set {
			command.Env = append(command.Env, name+"="+value)
		}
	}
	for name, value := range p.server.Env {
		command.Env = append(command.Env, name+"="+*value)
	}
	input, err := command.StdinPipe()
	if err != nil {
		return err
	}
	output, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	command.Stderr, command.Cancel, command.WaitDelay = stderr, input.Close, stopGrace
	if err := command.Start(); err != nil {
		return err
	}
	go func() {
		defer end()
		p.read(output)
	}()
	for {
		select {
		case sent := <-p.outbox:
			_, _ = input.Write(append(jsonvalue.Encode(sent), '\n'))
		case <-life.Done():
			return command.Wait()
		}
	}
}

func (p *program) read(output io.Reader) {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		var received message
		if jsonvalue.Load(lines.Bytes(), &received) == nil {
			p.board.receive(received, nil)
		}
	}
}
