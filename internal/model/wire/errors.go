package wire

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// ErrCutOff is a stream that ended without saying why.
var ErrCutOff = &model.Error{Message: "the reply ended before it was complete", Retryable: true}

var (
	spendLimit = regexp.MustCompile(`insufficient_quota|enforced_spend_limit_reached`)
	passing    = regexp.MustCompile(`overloaded|rate_limit|server_error|api_error|UNAVAILABLE|RESOURCE_EXHAUSTED|INTERNAL`)
	badKey     = regexp.MustCompile(`API_KEY_INVALID|API key not valid`)
	retryDelay = regexp.MustCompile(`"retryDelay":\s*"([0-9.]+s)"`)
	statusCode = regexp.MustCompile(`"code":\s*"?([45]\d\d)\b`)
	filtered   = regexp.MustCompile(`"code":\s*"(content_filter|content_policy_violation|invalid_prompt)"`)
	overflow   = regexp.MustCompile(`(?i)context[ _](length|window|size)|(prompt|input) is too long|maximum (prompt|input) length|` +
		`exceeds the maximum number of tokens|request_too_large`)
)

// Failure reads a provider's error body. The status is 0 for an error inside a stream.
func Failure(status int, body []byte) *model.Error {
	failure := &model.Error{Status: status, Message: messageIn(body)}
	if code := statusCode.FindSubmatch(body); status == 0 && code != nil {
		status, _ = strconv.Atoi(string(code[1]))
	}
	if status == 0 {
		failure.Retryable = passing.Match(body)
	} else {
		failure.Message = strings.TrimSuffix(fmt.Sprintf("HTTP %d: %s", status, failure.Message), ": ")
		failure.Retryable = status == http.StatusRequestTimeout || status == http.StatusConflict ||
			status == http.StatusTooManyRequests || status >= 500 && status != http.StatusNotImplemented
	}
	if filtered.Match(body) {
		failure.Message = model.Refusal + ": " + failure.Message
	}
	failure.Auth = status == http.StatusUnauthorized || status == http.StatusForbidden || badKey.Match(body)
	failure.ContextOverflow = status != http.StatusTooManyRequests && overflow.Match(body)
	if failure.ContextOverflow || spendLimit.Match(body) {
		failure.Retryable = false
	}
	if match := retryDelay.FindSubmatch(body); match != nil {
		failure.RetryAfter, _ = time.ParseDuration(string(match[1]))
	}
	return failure
}

func messageIn(body []byte) string {
	outer, _ := jsonvalue.ParseObject(body)
	detail, nested := outer["error"].(jsonvalue.Object)
	if !nested {
		detail = outer
	}
	plain, _ := outer["error"].(string)
	message, _ := detail["message"].(string)
	// A gateway says only that the provider behind it failed, and attaches what that one said.
	metadata, _ := detail["metadata"].(jsonvalue.Object)
	if raw, ok := metadata["raw"].(string); ok {
		message += ": " + messageIn([]byte(raw))
	} else if metadata["raw"] != nil {
		message += ": " + messageIn(jsonvalue.Encode(metadata["raw"]))
	}
	return cmp.Or(plain, message, strings.TrimSpace(string(body)))
}

// reportsError tells whether a body or an event is an object with an error in it.
func reportsError(data []byte) bool {
	var event struct {
		Error  jsonvalue.Value `json:"error"`
		Type   string          `json:"type"`
		Object string          `json:"object"`
	}
	return bytes.Contains(data, []byte(`"error"`)) && jsonvalue.Load(data, &event) == nil &&
		(event.Error != nil && event.Error != "" || event.Type == "error" || event.Object == "error")
}

// invalid returns the error if it says that the request was at fault in a way that rewording it might mend.
func invalid(err error) (*model.Error, bool) {
	failure, ok := errors.AsType[*model.Error](err)
	return failure, ok && !failure.Auth && !failure.ContextOverflow &&
		(failure.Status == http.StatusBadRequest || failure.Status == http.StatusUnprocessableEntity)
}

// explain turns any error of an attempt into one that is safe to show.
func explain(provider *model.Provider, err error) *model.Error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	failure := model.Error{Message: err.Error()}
	if known, ok := errors.AsType[*model.Error](err); ok {
		failure = *known
	} else if !isA[*tool.Error](err) && !isA[*tls.CertificateVerificationError](err) {
		failure.Retryable = isA[net.Error](err) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
	}
	if provider.APIKey != "" {
		failure.Message = strings.ReplaceAll(failure.Message, provider.APIKey, tool.Mask)
	}
	failure.Message = fmt.Sprintf("provider %s: %.500s", provider.Name, strings.ToValidUTF8(failure.Message, "\uFFFD"))
	return &failure
}

func isA[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
