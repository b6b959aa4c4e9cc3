// Package modeltest is a loopback stand-in for each provider's wire format, for tests only. One
// script drives all four, and each rejects what its provider is reported to reject.
package modeltest

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// Key is the API key that every stand-in wants.
const Key = "stand-in-key-7f3a"

// Usage is what every reply reports.
var Usage = model.Usage{InputTokens: 100, CachedTokens: 40, OutputTokens: 20}

// Script plays the model. It may be called from several goroutines.
type Script func(Request) Reply

// Request is what a provider was sent. Tools have their adapted schemas, the results of one step are
// one tool message, and Result.IsError is set only where the format has it (Anthropic and Gemini).
type Request struct {
	model.Request
	Header http.Header
	Body   jsonvalue.Raw
}

// Last is the latest message.
func (r Request) Last() model.Message { return r.Messages[len(r.Messages)-1] }

// ToolNames lists the tools in order.
func (r Request) ToolNames() (names []string) {
	for _, t := range r.Tools {
		names = append(names, t.Name)
	}
	return names
}

// Reply is what the model does.
type Reply struct {
	Reasoning string
	Text      string
	// Calls get ids unless they have them. Gemini cannot carry malformed arguments: it ends the
	// step with MALFORMED_FUNCTION_CALL, which the client retries.
	Calls []model.Call
	// Truncated stops at the token limit, and Refused at the provider's filter.
	Truncated bool
	Refused   bool

	// Status, unless it is 0, answers with that HTTP error and the message Error.
	Status     int
	Error      string
	RetryAfter time.Duration
	// Overloaded, SpendLimit and ContextOverflow answer with the provider's own such error.
	Overloaded      bool
	SpendLimit      bool
	ContextOverflow bool

	// StreamError, CutOff and Stall follow the content: an overload event, a clean end without the
	// last event, or silence until the client leaves.
	StreamError bool
	CutOff      bool
	Stall       bool
}

// Sequence gives the replies in order, and then the last one again.
func Sequence(replies ...Reply) Script {
	var mu sync.Mutex
	return func(Request) Reply {
		mu.Lock()
		defer mu.Unlock()
		reply := replies[0]
		if len(replies) > 1 {
			replies = replies[1:]
		}
		return reply
	}
}

// Departure is a way in which compatible servers differ from OpenAI's own.
type Departure string

// The departures.
const (
	NoIndex          Departure = "no index"
	ZeroIndex        Departure = "index always 0"
	NoIDs            Departure = "no call ids"
	WholeCalls       Departure = "each call in one piece"
	ObjectArguments  Departure = "arguments as an object"
	StopDespiteCalls Departure = "finish_reason stop despite calls"
	ReasoningField   Departure = "reasoning, not reasoning_content"
	SignedCalls      Departure = "extra_content that must come back"
	Keyless          Departure = "no key"
)

// Departures lists every departure.
var Departures = []Departure{NoIndex, ZeroIndex, NoIDs, WholeCalls, ObjectArguments, StopDespiteCalls, ReasoningField, SignedCalls, Keyless}

// dialect is one wire format.
type dialect interface {
	// route gives the base URL's path, the chat endpoint's pattern and any header that may carry the key
	// in place of a bearer token.
	route() (base, pattern, keyHeader string)
	decode(x *exchange, body jsonvalue.Object) (model.Request, error)
	content(x *exchange, reply Reply)
	end(x *exchange, reply Reply)
	// failure is the status and the body of the reply's error.
	failure(reply Reply) (int, jsonvalue.Object)
}

var dialects = map[model.ProviderType]dialect{
	model.OpenAI: responses{}, model.Anthropic: messages{}, model.Gemini: gemini{}, model.Compatible: chat{},
}

// Server is a running stand-in.
type Server struct {
	// Address is the host and port to allow in the outbound guard.
	Address string
	// BaseURL is the provider's base_url.
	BaseURL string

	providerType model.ProviderType
	script       Script
	departures   []Departure

	mu         sync.Mutex
	requests   []Request
	rejections []string
	embedded   [][]string
	serial     int
	// issued holds, by model and call id, the opaque data that must come back with a call.
	issued map[[2]string][]string
}

// Start runs a stand-in until the test ends, and then fails the test for each rejected request that
// [Server.Rejections] has not handed out.
func Start(t testing.TB, providerType model.ProviderType, script Script, departures ...Departure) *Server {
	s := &Server{providerType: providerType, script: script, departures: departures, issued: map[[2]string][]string{}}
	base, pattern, _ := dialects[providerType].route()
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+pattern, s.serve)
	if base != "" {
		mux.HandleFunc("POST "+base+"/embeddings", s.serve)
	}
	server := httptest.NewServer(mux)
	s.Address, s.BaseURL = server.Listener.Addr().String(), server.URL+base
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
		for _, reason := range s.Rejections() {
			t.Errorf("the %s stand-in rejected a request: %s", providerType, reason)
		}
	})
	return s
}

// Provider is a definition that points here. It has no embedding model until one is set.
func (s *Server) Provider(name string) *model.Provider {
	provider := &model.Provider{Type: s.providerType, BaseURL: s.BaseURL}
	if provider.Name = name; !s.departs(Keyless) {
		provider.APIKey = Key
	}
	return provider
}

// Requests lists those that reached the script.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Rejections hands out, once, the reasons for which requests were refused as invalid.
func (s *Server) Rejections() (reasons []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	reasons, s.rejections = s.rejections, nil
	return reasons
}

func (s *Server) departs(departure Departure) bool { return slices.Contains(s.departures, departure) }

func (s *Server) locked(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// exchange is one request and its reply.
type exchange struct {
	*Server
	dialect dialect
	w       http.ResponseWriter
	r       *http.Request
	model   string
	// prefix is what Anthropic binds the reply's thinking to.
	prefix string
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	x := &exchange{Server: s, dialect: dialects[s.providerType], w: w, r: r}
	_, _, keyHeader := x.dialect.route()
	if key := cmp.Or(r.Header.Get(keyHeader), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")); key != s.Provider("").APIKey {
		x.fail(Reply{Status: http.StatusUnauthorized, Error: "Incorrect API key: " + key})
		return
	}
	raw, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client died halfway
	}
	body, err := jsonvalue.ParseObject(raw)
	switch {
	case err != nil:
	case strings.HasSuffix(r.URL.Path, "/embeddings"), strings.HasSuffix(r.URL.Path, ":batchEmbedContents"):
		err = x.embed(body)
	default:
		err = x.converse(raw, body)
	}
	if err != nil {
		s.locked(func() { s.rejections = append(s.rejections, err.Error()) })
		x.fail(Reply{Status: http.StatusBadRequest, Error: err.Error()})
	}
}

func (x *exchange) converse(raw jsonvalue.Raw, body jsonvalue.Object) error {
	x.model = cmp.Or(text(body["model"]), strings.TrimSuffix(x.r.PathValue("call"), ":streamGenerateContent"))
	decoded, err := x.dialect.decode(x, body)
	decoded.Model = x.model
	if err = cmp.Or(err, check(x.providerType, decoded, body)); err != nil {
		return err
	}
	request := Request{Request: decoded, Header: x.r.Header, Body: raw}
	x.locked(func() { x.requests = append(x.requests, request) })
	reply := x.script(request)
	if reply.Status != 0 || reply.Overloaded || reply.SpendLimit || reply.ContextOverflow {
		x.fail(reply)
		return nil
	}
	reply.Calls = slices.Clone(reply.Calls)
	for i := range reply.Calls {
		call := &reply.Calls[i]
		call.ID, call.Arguments = cmp.Or(call.ID, x.newID("call")), cmp.Or(call.Arguments, "{}")
	}
	x.w.Header().Set("Content-Type", "text/event-stream")
	x.dialect.content(x, reply)
	switch {
	case reply.StreamError:
		_, event := x.dialect.failure(Reply{Overloaded: true})
		x.send(event)
	case reply.Stall:
		<-x.r.Context().Done()
	case !reply.CutOff:
		x.dialect.end(x, reply)
	}
	return nil
}

func (x *exchange) fail(reply Reply) {
	if reply.RetryAfter > 0 {
		x.w.Header().Set("Retry-After", fmt.Sprint(reply.RetryAfter.Seconds()))
	}
	x.respond(x.dialect.failure(reply))
}

func (x *exchange) respond(status int, body jsonvalue.Object) {
	x.w.Header().Set("Content-Type", "application/json")
	x.w.WriteHeader(status)
	_, _ = x.w.Write(jsonvalue.Encode(body))
}

// send writes one event, named after its type if it has one.
func (x *exchange) send(event jsonvalue.Object) {
	if name := text(event["type"]); name != "" {
		_, _ = fmt.Fprintf(x.w, "event: %s\n", name)
	}
	_, _ = fmt.Fprintf(x.w, "data: %s\n\n", jsonvalue.Encode(event))
	_ = http.NewResponseController(x.w).Flush()
}

func (x *exchange) newID(prefix string) (id string) {
	x.locked(func() {
		x.serial++
		id = fmt.Sprintf("%s_%d", prefix, x.serial)
	})
	return id
}

func (x *exchange) issue(callID, opaque string) {
	key := [2]string{x.model, callID}
	x.locked(func() { x.issued[key] = append(x.issued[key], opaque) })
}

// honours reports whether a call came back with what it was issued with, if anything.
func (x *exchange) honours(callID, opaque string) bool {
	var issued []string
	x.locked(func() { issued = x.issued[[2]string{x.model, callID}] })
	return len(issued) == 0 || slices.Contains(issued, "") || slices.Contains(issued, opaque)
}

// sign gives a signature that no other stand-in or model honours.
func (x *exchange) sign(values ...jsonvalue.Value) string {
	sum := sha256.Sum256(jsonvalue.Encode(append(values, x.Address, x.model)))
	return base64.StdEncoding.EncodeToString(sum[:])
}

// pieces cuts text in two, as a stream would.
func pieces(text string) []string {
	runes := []rune(text)
	return slices.DeleteFunc([]string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}, func(s string) bool { return s == "" })
}
