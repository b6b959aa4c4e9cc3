package client

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/toolcrib/toolcrib/internal/control/redact"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	// probeTimeout is for older programs that ignore a request they do not know.
	probeTimeout = 10 * time.Second
	stopGrace    = 2 * time.Second
	maxTail      = 2000
)

// inherited are the only variables that a program gets from Toolcrib's environment, which holds its keys.
var inherited = []string{"PATH", "HOME", "LANG", "TMPDIR", "SYSTEMROOT", "USERPROFILE", "APPDATA"}

// program is a running stdio server.
type program struct {
	server *tool.MCPServer
	outbox chan message
	ended  chan struct{}
	// waiting maps the id of each open request to its waiter.
	waiting sync.Map
}

// waiter hears about one request. Its channels never hold up the reader, so progress can be dropped.
type waiter struct {
	response chan message
	progress chan tool.Progress
}

// launch runs a server's program until life ends, and closes ended when it has exited.
func launch(life context.Context, server *tool.MCPServer, ended chan struct{}) *program {
	running := &program{server: server, outbox: make(chan message), ended: ended}
	go func() {
		defer close(running.ended)
		var complaints tail
		if err := running.run(life, &complaints); life.Err() == nil {
			var secrets []string
			for _, value := range server.Env {
				secrets = append(secrets, *value)
			}
			said := redact.Secrets(tool.Result{Content: complaints.text}, secrets).Content
			slog.Warn("an MCP server's program ended", "server", server.Name, "error", err, "stderr", string(said))
		}
	}()
	return running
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
		p.read(life, output)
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

func (p *program) read(life context.Context, output io.Reader) {
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		var received message
		if jsonvalue.Load(lines.Bytes(), &received) != nil {
			continue
		}
		switch progress, isProgress := progressIn(received); {
		case isProgress:
			if w, ok := p.waiting.Load(string(progress.Token)); ok {
				select {
				case w.(waiter).progress <- progress.Progress:
				default:
				}
			}
		case received.ID == nil:
		case received.Method != "":
			go p.carry(life, answerTo(received), handling{})
		default:
			if w, ok := p.waiting.LoadAndDelete(string(received.ID)); ok {
				w.(waiter).response <- received
			}
		}
	}
}

func (p *program) carry(ctx context.Context, sent message, how handling) (message, *tool.Failure) {
	w := waiter{response: make(chan message, 1)}
	if how.progress != nil {
		w.progress = make(chan tool.Progress, 16)
	}
	if sent.ID == nil || sent.Method == "" {
		w.response <- message{}
	} else {
		p.waiting.Store(string(sent.ID), w)
		defer p.waiting.Delete(string(sent.ID))
	}
	failure := &tool.Failure{Code: tool.UpstreamUnreachable, Message: "the MCP server's program is not running; the log says why", Transient: true, Delivery: tool.Unsent}
	select {
	case p.outbox <- sent:
		failure.Delivery = tool.Unknown
	case <-p.ended:
		return message{}, failure
	case <-ctx.Done():
		return message{}, failure
	}
	for {
		select {
		case progress := <-w.progress:
			how.progress(progress)
		case answer := <-w.response:
			for len(w.progress) > 0 {
				how.progress(<-w.progress)
			}
			return answer, nil
		case <-p.ended:
			return message{}, failure
		case <-ctx.Done():
			return message{}, outbound.Explain(ctx, ctx.Err())
		}
	}
}
