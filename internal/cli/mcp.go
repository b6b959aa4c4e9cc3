package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/tmaxmax/go-sse"

	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

func mcpCommand() *cobra.Command {
	command := newCommand("mcp AGENT", "serve an agent to an MCP client that speaks over stdio", withClient(runBridge))
	addUser(command.Flags())
	return command
}

func runBridge(ctx context.Context, in input, c *client) error {
	b := &bridge{client: c, address: c.URL + "/mcp/" + url.PathEscape(in.Arg(0)), user: in.text("user")}
	// Reading standard input cannot be interrupted, so a signal must not wait for it.
	ended := make(chan error, 1)
	go func() { ended <- b.run(ctx) }()
	select {
	case err := <-ended:
		return err
	case <-ctx.Done():
		return nil
	}
}

// bridge posts each line of standard input, and writes each answer as a line.
type bridge struct {
	*client
	address, user string
	// open maps the id of each request under way to the function that cancels it.
	open sync.Map

	mu sync.Mutex
	// revision and session are those that the handshake agreed, for an older client.
	revision, session string
}

// rpc is as much of a JSON-RPC message as the bridge needs.
type rpc struct {
	ID     jsonvalue.Raw `json:"id"`
	Method string        `json:"method"`
	Params struct {
		Name      string        `json:"name"`
		URI       string        `json:"uri"`
		RequestID jsonvalue.Raw `json:"requestId"`
		Meta      protocol.Meta `json:"_meta"`
	} `json:"params"`
	Result struct {
		Revision string `json:"protocolVersion"`
	} `json:"result"`
	Version string `json:"jsonrpc"`
	// Detail is set when the server answered with a problem instead.
	Detail string `json:"detail"`
}

func (b *bridge) run(ctx context.Context) error {
	var requests sync.WaitGroup
	defer requests.Wait()
	// Streams of news end with the input. Other requests are seen through.
	listening, stopListening := context.WithCancel(ctx)
	defer stopListening()
	lines := bufio.NewScanner(os.Stdin)
	lines.Buffer(nil, protocol.MaxRequest)
	for lines.Scan() {
		var message rpc
		line := bytes.Clone(lines.Bytes())
		switch err := jsonvalue.Load(line, &message); {
		case len(bytes.TrimSpace(line)) == 0:
		case err != nil:
			b.refuse(message.ID, protocol.ParseError.Errorf("the line is not a JSON-RPC message"))
		case message.Method == "notifications/cancelled":
			if cancel, ok := b.open.Load(string(message.Params.RequestID)); ok {
				cancel.(context.CancelFunc)()
			}
		case message.Method == "notifications/initialized":
			go b.stand(listening)
		case message.ID != nil && message.Method == "":
			requests.Go(func() {
				if response, err := b.send(ctx, http.MethodPost, message, line); err == nil {
					_ = response.Body.Close()
				}
			})
		case message.ID != nil: // the server needs no other notification
			parent := ctx
			if message.Method == protocol.Listen {
				parent = listening
			}
			ctx, cancel := context.WithCancel(parent)
			b.open.Store(string(message.ID), cancel)
			requests.Go(func() {
				defer b.open.Delete(string(message.ID))
				defer cancel()
				if err := b.forward(ctx, message, line); err != nil && ctx.Err() == nil {
					b.refuse(message.ID, protocol.InternalError.Errorf("%v", err))
				}
			})
		}
	}
	return lines.Err()
}

func (b *bridge) send(ctx context.Context, method string, message rpc, line []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, b.address, bytes.NewReader(line))
	if err != nil {
		return nil, err
	}
	b.mu.Lock()
	revision, session := cmp.Or(message.Params.Meta.Revision, b.revision), b.session
	b.mu.Unlock()
	for name, value := range map[string]string{
		"Authorization": "Bearer " + b.Key, "Content-Type": "application/json", "Accept": "application/json, text/event-stream",
		"Toolcrib-User": b.user, protocol.RevisionHeader: revision, protocol.SessionHeader: session, protocol.MethodHeader: message.Method,
		protocol.NameHeader: protocol.ToHeader(protocol.Subject(message.Method, message.Params.Name, message.Params.URI)),
	} {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("no answer from %s (TOOLCRIB_URL): %w", b.URL, errors.Unwrap(err))
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.session = cmp.Or(response.Header.Get(protocol.SessionHeader), b.session)
	return response, nil
}

// stand keeps an older client's standing stream open.
func (b *bridge) stand(ctx context.Context) {
	for ctx.Err() == nil {
		if response, err := b.send(ctx, http.MethodGet, rpc{}, nil); err == nil {
			_ = b.relay(response.Body)
			_ = response.Body.Close()
		}
		select {
		case <-time.After(5 * time.Second):
		case <-ctx.Done():
		}
	}
}

func (b *bridge) forward(ctx context.Context, message rpc, line []byte) error {
	response, err := b.send(ctx, http.MethodPost, message, line)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.Header.Get("Content-Type") == "text/event-stream" {
		return b.relay(response.Body)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err != nil {
		return err
	}
	var answer rpc
	if jsonvalue.Load(body, &answer) != nil || answer.Version == "" {
		return fmt.Errorf("the server answered %s: %.200s", response.Status, cmp.Or(answer.Detail, string(body)))
	}
	b.write(body, answer.Result.Revision)
	return nil
}

// relay writes the notifications and requests in a stream, and the answer that ends it.
func (b *bridge) relay(stream io.Reader) error {
	for event, err := range sse.Read(stream, &sse.ReadConfig{MaxEventSize: maxReply}) {
		if err != nil {
			return err
		}
		var message rpc
		if data := []byte(event.Data); jsonvalue.Load(data, &message) == nil {
			if b.write(data, ""); message.Method == "" {
				// Hanging up before the end would count as an answer that was not delivered.
				_, _ = io.Copy(io.Discard, stream)
				return nil
			}
		}
	}
	return io.ErrUnexpectedEOF
}

func (b *bridge) refuse(id jsonvalue.Raw, why *protocol.Error) {
	b.write(jsonvalue.Encode(why.Answering(id)), "")
}

func (b *bridge) write(message jsonvalue.Raw, agreed string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.revision = cmp.Or(agreed, b.revision)
	_, _ = os.Stdout.Write(append(jsonvalue.Encode(message), '\n'))
}
