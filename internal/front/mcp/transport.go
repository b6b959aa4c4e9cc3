package mcp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	// batchRevision is the last that has batches. It sends no revision header.
	batchRevision = "2025-03-26"
	maxBatch      = 100
)

// request is a client's message, with the params of every method that is served.
type request struct {
	Version string        `json:"jsonrpc"`
	ID      jsonvalue.Raw `json:"id"`
	Method  string        `json:"method"`
	Params  struct {
		Meta      protocol.Meta                  `json:"_meta"`
		Revision  string                         `json:"protocolVersion"`
		Cursor    string                         `json:"cursor"`
		Name      string                         `json:"name"`
		Arguments jsonvalue.Raw                  `json:"arguments"`
		State     string                         `json:"requestState"`
		Answers   map[string]tool.QuestionAnswer `json:"inputResponses"`

		Capabilities *protocol.Capabilities `json:"capabilities"`
		Level        string                 `json:"level"`
		URI          string                 `json:"uri"`
		Interests    protocol.Interests     `json:"notifications"`
		Ref          reference              `json:"ref"`
		Argument     jsonvalue.Raw          `json:"argument"`
		Context      jsonvalue.Raw          `json:"context"`
	} `json:"params"`
	// Result is set when the message answers a request of Toolcrib's.
	Result jsonvalue.Raw `json:"result"`
}

// reference is the prompt or the template that a completion is for.
type reference struct {
	Type string `json:"type"`
	Name string `json:"name,omitzero"`
	URI  string `json:"uri,omitzero"`
}

func (r *request) newest() bool { return r.Params.Meta.Revision == protocol.Newest }

// reading leaves faults in the arguments to the pipeline, which explains them to the model.
var reading = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// respond answers a POST with plain JSON, unless there was more to send than the result.
func (ex *exchange) respond(w http.ResponseWriter, r *http.Request) {
	status, reply := ex.reply(context.WithValue(r.Context(), exchangeKey{}, ex), w, r)
	if ex.out.end() {
		reply = event(reply)
	} else {
		if reply != nil {
			w.Header().Set("Content-Type", "application/json")
		}
		w.WriteHeader(status)
	}
	if _, err := w.Write(reply); err == nil {
		ex.delivered(r.Context())
	}
}

func (ex *exchange) reply(ctx context.Context, w http.ResponseWriter, r *http.Request) (status int, reply jsonvalue.Raw) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, protocol.MaxRequest))
	if err != nil {
		return http.StatusRequestEntityTooLarge, refusal(nil, protocol.InvalidRequest.Errorf("the message is cut off, or over the limit of 4 MB"))
	}
	if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("[")) {
		ex.streams = strings.Contains(r.Header.Get("Accept"), "text/event-stream")
		ex.out.allowed = ex.streams
		return ex.replyTo(ctx, body, r.Header)
	}
	var batch, replies []jsonvalue.Raw
	if r.Header.Get(protocol.RevisionHeader) > batchRevision ||
		jsonv2.Unmarshal(body, &batch, reading) != nil || len(batch) == 0 || len(batch) > maxBatch {
		return http.StatusBadRequest, refusal(nil,
			protocol.InvalidRequest.Errorf("a batch has 1 to %d messages, and only up to revision %s", maxBatch, batchRevision))
	}
	for _, message := range batch {
		if _, reply := ex.replyTo(ctx, message, r.Header); reply != nil {
			replies = append(replies, reply)
		}
	}
	if replies == nil {
		return http.StatusAccepted, nil
	}
	return http.StatusOK, jsonvalue.Encode(replies)
}

func refusal(id jsonvalue.Raw, err *protocol.Error) jsonvalue.Raw {
	return jsonvalue.Encode(err.Answering(id))
}

// replyTo has no reply for a notification or a response.
func (ex *exchange) replyTo(ctx context.Context, message []byte, header http.Header) (status int, reply jsonvalue.Raw) {
	r := new(request)
	if err := jsonv2.Unmarshal(message, r, reading); err != nil {
		if wrong, ok := errors.AsType[*jsonv2.SemanticError](err); ok {
			return http.StatusBadRequest, refusal(r.id(),
				protocol.InvalidParams.Errorf("the value at %.100q is of the wrong type", wrong.JSONPointer))
		}
		return http.StatusBadRequest, refusal(nil, protocol.ParseError.Errorf("the message is not valid JSON"))
	}
	switch {
	case r.Version != "2.0" || r.ID != nil && r.id() == nil:
		return http.StatusBadRequest, refusal(r.id(),
			protocol.InvalidRequest.Errorf(`a message needs "jsonrpc":"2.0", and an id that is a string or a number`))
	case r.ID != nil && r.Method == "" && ex.takeResponse(ctx, r) != nil:
		return http.StatusServiceUnavailable, nil
	case r.ID == nil || r.Method == "":
		return http.StatusAccepted, nil
	}
	if err := r.check(header); err != nil {
		return http.StatusBadRequest, refusal(r.ID, err)
	}
	result, err := ex.dispatch(ctx, r)
	if err == nil {
		return http.StatusOK, slices.Concat([]byte(`{"jsonrpc":"2.0","id":`), r.ID, []byte(`,"result":`), result, []byte("}"))
	}
	shown, ok := errors.AsType[*protocol.Error](err)
	if !ok {
		if ctx.Err() == nil {
			slog.Error("an MCP request failed", "method", r.Method, "error", err)
		}
		shown = protocol.InternalError.Errorf("Toolcrib could not answer; its log has the cause")
	}
	if shown.Code == protocol.MethodNotFound && r.newest() {
		return http.StatusNotFound, refusal(r.ID, shown)
	}
	return http.StatusOK, refusal(r.ID, shown)
}

// id is nil unless the request has one that can be repeated.
func (r *request) id() jsonvalue.Raw {
	if !isID(r.ID) {
		return nil
	}
	return r.ID
}

func isID(value jsonvalue.Raw) bool {
	kind := jsontext.Value(value).Kind()
	return (kind == '"' || kind == '0') && jsontext.Value(value).IsValid()
}

// check holds a request against its revision and its headers.
func (r *request) check(header http.Header) *protocol.Error {
	meta, revision := r.Params.Meta, header.Get(protocol.RevisionHeader)
	switch subject := protocol.Subject(r.Method, r.Params.Name, r.Params.URI); {
	case meta.Revision == "" && (revision == "" || r.Method == "initialize" || slices.Contains(protocol.Older, revision)):
		return nil
	case meta.Revision != "" && meta.Revision != revision:
		return protocol.HeaderMismatch.Errorf("the %s header must repeat the revision in _meta", protocol.RevisionHeader)
	case slices.Contains(protocol.Older, revision):
		return nil
	case revision != protocol.Newest:
		err := protocol.UnsupportedRevision.Errorf("Toolcrib does not speak this revision of MCP")
		err.Data = jsonvalue.Encode(jsonvalue.Object{"supported": revisions, "requested": revision})
		return err
	case meta.Revision == "" || meta.Capabilities == nil:
		return protocol.InvalidParams.Errorf("_meta must give the protocol version and the client's capabilities")
	case header.Get(protocol.MethodHeader) != r.Method:
		return protocol.HeaderMismatch.Errorf("the %s header must repeat the method", protocol.MethodHeader)
	case subject != "" && protocol.FromHeader(header.Get(protocol.NameHeader)) != subject:
		return protocol.HeaderMismatch.Errorf("the %s header must repeat the name or the URI", protocol.NameHeader)
	}
	return nil
}
