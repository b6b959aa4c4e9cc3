package client

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// standPatience is for servers that send the headers of their standing stream only with its first event.
const standPatience = 250 * time.Millisecond

// httpWire is Streamable HTTP.
type httpWire struct {
	client  *http.Client
	peer    Peer
	headers http.Header
	board   *switchboard
	// sessionID is set by the handshake, before the session is shared.
	sessionID string
	// standing is set while the standing stream is open, and for good once the server has refused it.
	standing atomic.Bool
}

func (w *httpWire) open(ctx context.Context, method string, body []byte, header http.Header, write bool) (*http.Response, *tool.Failure) {
	return w.openAt(ctx, method, w.peer.Server.URL, body, header, write)
}

func (w *httpWire) openAt(
	ctx context.Context, method, address string, body []byte, header http.Header, write bool,
) (*http.Response, *tool.Failure) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, &tool.Failure{Code: tool.UpstreamUnreachable, Message: "the MCP server's address is not a URL", Delivery: tool.Unsent}
	}
	maps.Copy(request.Header, w.headers)
	maps.Copy(request.Header, header)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	if !write {
		// This sends no header, but has net/http try a new connection when the server has just closed a kept one.
		request.Header["Idempotency-Key"] = nil
	}
	if w.sessionID != "" {
		request.Header.Set(protocol.SessionHeader, w.sessionID)
	}
	if credential := w.peer.Credential; credential.InQuery {
		query := request.URL.Query()
		query.Set(credential.Name, credential.Secret)
		request.URL.RawQuery = query.Encode()
		request = request.WithContext(outbound.WithQuerySecrets(ctx, credential.Secret))
	} else if credential.Name != "" {
		request.Header.Set(credential.Name, credential.Prefix+credential.Secret)
	}
	response, failure := outbound.Open(w.client, request, write)
	if response != nil && response.StatusCode == http.StatusForbidden {
		if challenge := Challenge(response); challenge["error"] == "insufficient_scope" && challenge["scope"] != "" {
			failure.Message = "the sign-in lacks a scope; a builder must add it to the server's OAuth"
			failure.Body = tool.Result{
				Content: fmt.Appendf(nil, "The server asks for the scopes: %.500s", challenge["scope"]), Status: response.StatusCode,
			}
		}
	}
	return response, failure
}

func (*httpWire) broken() <-chan struct{} { return nil }

// hangUp lets the server free what it keeps for the session.
func (w *httpWire) hangUp(header http.Header) {
	if w.sessionID == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	if response, failure := w.open(ctx, http.MethodDelete, nil, header, false); failure == nil {
		_ = response.Body.Close()
	}
}

// Challenge returns the parameters of a response's bearer challenge, if it has one.
func Challenge(response *http.Response) map[string]string {
	challenges, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate"))
	for _, challenge := range challenges {
		if strings.EqualFold(challenge.Scheme, "bearer") {
			return challenge.Params
		}
	}
	return nil
}

func (w *httpWire) carry(ctx context.Context, sent message, on *line) (message, *tool.Failure) {
	response, failure := w.open(ctx, http.MethodPost, jsonvalue.Encode(sent), on.header, on.write)
	if failure != nil {
		return message{}, failure
	}
	defer response.Body.Close()
	if sent.Method == "initialize" {
		w.sessionID = response.Header.Get(protocol.SessionHeader)
	}
	if sent.ID == nil || sent.Method == "" {
		return message{}, nil
	}
	if isEventStream(response) {
		return (&eventStream{wire: w, on: on, first: response}).await(ctx)
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxMessage))
	if err != nil {
		return message{}, cutOff(ctx, err)
	}
	var answer message
	if jsonvalue.Load(body, &answer) != nil || answer.Result == nil && answer.Error == nil {
		return answer, malformed("it is not a JSON-RPC response")
	}
	if answer.Error == nil && !bytes.Equal(answer.ID, sent.ID) {
		return answer, malformed("it answers another request")
	}
	return answer, nil
}

func isEventStream(response *http.Response) bool {
	return strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
}

// stand opens the stream on which an older server sends what it ties to no request, as many do with their questions.
func (w *httpWire) stand(life context.Context, header http.Header) {
	if w.sessionID == "" || !w.standing.CompareAndSwap(false, true) {
		return
	}
	opened := make(chan struct{})
	go func() {
		response, failure := w.open(life, http.MethodGet, nil, header, false)
		if close(opened); failure != nil {
			w.standing.Store(!failure.Transient)
			return
		}
		defer response.Body.Close()
		if isEventStream(response) {
			w.follow(response.Body, func(string) {})
			w.standing.Store(false)
		}
	}()
	select {
	case <-opened:
	case <-time.After(standPatience):
	}
}
