package specimport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/source/graphql"
	"github.com/toolcrib/toolcrib/internal/source/openapi"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const fetchTimeout = 2 * time.Minute

// withSpec hands over the spec's text when it is this request's turn. It and its references come
// only through the guard, never from a file.
func (s *Service) withSpec(
	ctx context.Context, organisation string, request ImportRequest, use func([]byte, openapi.Options) error,
) (err error) {
	if request.Spec == "" && request.URL == "" {
		return fault.At("spec", "is required, or else url")
	}
	if _, err := outbound.ParseURL(request.URL); request.URL != "" && err != nil {
		return fault.Under("url", err)
	}
	if strings.Contains(request.URL, tool.Mask) {
		return fault.At("url", "has %s in place of a credential, which is not kept; enter it again", tool.Mask)
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	client := s.guard.Client(organisation)
	spec, source := []byte(request.Spec), request.URL
	if len(spec) == 0 {
		if spec, source, err = request.Format.Fetch(ctx, client, request.URL); err != nil {
			return fault.Under("url", err)
		}
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return fault.Unavailable.New("another import is under way; try again when it is done")
	}
	return use(spec, openapi.Options{
		Source: source, Name: request.Name, BaseURL: request.BaseURL,
		Tags: request.Tags, Methods: request.Methods, Paths: request.Paths, Keys: request.Keys,
		Fetch: func(_ context.Context, address string) ([]byte, error) {
			data, _, err := OpenAPI.Fetch(ctx, client, address)
			return data, err
		},
	})
}

// Fetch reads a spec, or one byte more than a spec may have. final is where redirects ended, which
// relative references start from. Its errors do not quote the address.
func (f Format) Fetch(ctx context.Context, client *http.Client, address string) (spec []byte, final string, err error) {
	method, body := http.MethodGet, []byte(nil)
	if f.Introspects(address) {
		method, body = http.MethodPost, jsonvalue.Encode(map[string]string{"query": graphql.Introspection})
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, "", errors.New("is not a URL")
	}
	request.Header.Set("Accept", "application/json, application/yaml, */*;q=0.8")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := client.Do(request)
	if refusal, ok := errors.AsType[*tool.Error](err); ok {
		return nil, "", refusal
	} else if err != nil {
		return nil, "", fmt.Errorf("could not be fetched: %w", errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, "", fmt.Errorf("answered HTTP %d", response.StatusCode)
	}
	spec, err = io.ReadAll(io.LimitReader(response.Body, openapi.MaxBytes+1))
	return spec, response.Request.URL.String(), err
}
