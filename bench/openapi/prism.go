package openapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/outbound"
	importer "github.com/toolcrib/toolcrib/internal/source/openapi"
	"github.com/toolcrib/toolcrib/internal/tool"
	httptool "github.com/toolcrib/toolcrib/internal/tooltype/http"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	startTime   = 90 * time.Second
	requestTime = 20 * time.Second
)

// judge counts the requests that Prism accepts: with the required inputs, and with all.
func judge(ctx context.Context, command []string, data []byte, imported *importer.Import, note func(string)) (accepted [2]int, err error) {
	document, err := jsonvalue.ParseObject(data)
	if err != nil || document["openapi"] == nil {
		return accepted, errors.New("only OpenAPI 3 in JSON is prepared for Prism")
	}
	document = forPrism(document, imported.Operations)
	guard, err := outbound.NewGuard([]string{"127.0.0.1"}, nil)
	if err != nil {
		return accepted, err
	}
	defer guard.Close()
	address, stop := "", func() {}
	defer func() { stop() }()
	for i, operation := range imported.Operations {
		for mode := 0; mode < len(accepted) && operation.Skipped == ""; mode++ {
			if address == "" {
				if address, stop, err = startPrism(ctx, command, document); err != nil {
					stop = func() {}
					return accepted, err
				}
			}
			definition, request := *imported.Tools[operation.Key], *imported.Tools[operation.Key].HTTP
			request.URL, definition.HTTP = "http://"+address+prefix(i)+strings.TrimPrefix(request.URL, standIn), &request
			compiled, err := catalog.Compile("default", &definition, httptool.Compiler(guard))
			if err != nil {
				return accepted, err
			}
			if err = call(ctx, compiled, imported.Auth, mode == 1); err == nil {
				accepted[mode]++
				continue
			}
			note(fmt.Sprintf("%s inputs: %.220s (%s)", [2]string{"required", "all"}[mode], err, operation.Key))
			if errors.Is(err, errNoAnswer) {
				stop()
				address = ""
			}
		}
	}
	return accepted, nil
}

var errNoAnswer = errors.New("no answer from Prism, which is started again")

func call(ctx context.Context, compiled *catalog.Tool, auth *tool.Auth, all bool) error {
	schema, err := jsonvalue.ParseObject(compiled.Input.JSON())
	if err != nil {
		return err
	}
	invocation := tool.Invocation{Arguments: generateObject(schema, all, 0)}
	if err := compiled.Input.Admit(invocation.Arguments); err != nil {
		return fmt.Errorf("no valid arguments were generated: %w", err)
	}
	if compiled.Auth.Type == tool.AuthConnection {
		secret := *auth
		if secret.Type == tool.AuthOAuth2 {
			secret = tool.Auth{Type: tool.AuthBearer, Also: auth.Also}
		}
		for i := range secret.Also {
			secret.Also[i].Value = "secret"
		}
		invocation.Credential = secret.WithSecret("user", "secret").Credential(tool.User{})
	}
	request, err := compiled.Executor.Prepare(invocation)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	_, failure := request.Send(ctx)
	if failure == nil {
		return nil
	}
	if failure.Code != tool.UpstreamError {
		return errNoAnswer
	}
	var problem struct {
		Title      string `json:"title"`
		Validation []struct {
			Message string `json:"message"`
		} `json:"validation"`
	}
	if jsonvalue.Load(failure.Body.Content, &problem) == nil && len(problem.Validation) > 0 {
		return errors.New(problem.Validation[0].Message)
	}
	return errors.New(cmp.Or(problem.Title, failure.Message))
}

func prefix(i int) string { return fmt.Sprint("/op", i) }

// forPrism keeps what a spec says of requests. Each operation gets a path of its own, so that no other
// is taken for it. Responses, callbacks, servers and references to other files are left out, so that
// Prism has only to judge, and contacts nobody.
func forPrism(document jsonvalue.Object, operations []importer.Operation) jsonvalue.Object {
	paths := jsonvalue.Object{}
	for i, operation := range operations {
		item := follow(document, objectAt(objectAt(document, "paths"), operation.Path))
		method := strings.ToLower(operation.Method)
		kept := jsonvalue.Object{"responses": jsonvalue.Object{"200": jsonvalue.Object{"description": "Accepted"}}}
		copyKeys(kept, objectAt(item, method), "parameters", "requestBody", "security")
		path, _, _ := strings.Cut(strings.ReplaceAll(operation.Path, "#", "?"), "?")
		paths[prefix(i)+path] = copyKeys(jsonvalue.Object{method: kept}, item, "parameters")
	}
	targets, names := jsonvalue.Object{}, map[string]string{}
	var relink func(jsonvalue.Value) jsonvalue.Value
	relink = func(value jsonvalue.Value) jsonvalue.Value {
		switch v := value.(type) {
		case jsonvalue.Array:
			v = slices.Clone(v)
			for i := range v {
				v[i] = relink(v[i])
			}
			return v
		case jsonvalue.Object:
			v = maps.Clone(v)
			for key := range v {
				v[key] = relink(v[key])
			}
			if reference, ok := v["$ref"].(string); ok {
				if names[reference] == "" {
					names[reference] = fmt.Sprint("r", len(names))
					targets[names[reference]] = relink(follow(document, v))
				}
				v["$ref"] = "#/components/x-targets/" + names[reference]
			}
			return v
		}
		return value
	}
	return copyKeys(jsonvalue.Object{
		"info": jsonvalue.Object{"title": "Requests", "version": "1"}, "paths": relink(paths),
		"components": jsonvalue.Object{
			"x-targets": targets, "securitySchemes": relink(objectAt(objectAt(document, "components"), "securitySchemes")),
		},
	}, document, "openapi", "security")
}

func objectAt(parent jsonvalue.Object, key string) jsonvalue.Object {
	object, _ := parent[key].(jsonvalue.Object)
	return object
}

func copyKeys(to, from jsonvalue.Object, keys ...string) jsonvalue.Object {
	for _, key := range keys {
		if from[key] != nil {
			to[key] = from[key]
		}
	}
	return to
}

var unescapeReference = strings.NewReplacer("%7B", "{", "%7D", "}", "%20", " ", "%24", "$", "%5B", "[", "%5D", "]")

// follow takes one step along a local reference. Any other reference leads to an empty object.
func follow(document, object jsonvalue.Object) jsonvalue.Object {
	reference, ok := object["$ref"].(string)
	if !ok {
		return object
	}
	var at jsonvalue.Value
	if pointer, local := strings.CutPrefix(reference, "#"); local {
		at = document
		for token := range jsontext.Pointer(unescapeReference.Replace(pointer)).Tokens() {
			parent, _ := at.(jsonvalue.Object)
			items, _ := at.(jsonvalue.Array)
			at = parent[token]
			for i, item := range items {
				if fmt.Sprint(i) == token {
					at = item
				}
			}
		}
	}
	target, _ := at.(jsonvalue.Object)
	return target
}

func startPrism(ctx context.Context, command []string, document jsonvalue.Object) (address string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	address = listener.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	folder, err := os.MkdirTemp("", "toolcrib-prism-")
	if err = errors.Join(err, listener.Close()); err != nil {
		return "", nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	path, ended := filepath.Join(folder, "spec.json"), make(chan struct{})
	process := exec.CommandContext(ctx, command[0], append(slices.Clone(command[1:]), "mock", path,
		"--host", "127.0.0.1", "--port", port, "--multiprocess=false", "--verboseLevel", "fatal")...)
	var said strings.Builder
	process.Stdout, process.Stderr, process.WaitDelay = &said, &said, time.Second
	go func() {
		defer close(ended)
		if err := cmp.Or(os.WriteFile(path, jsonvalue.Encode(document), 0o600), process.Run()); err != nil {
			said.WriteString(" " + err.Error())
		}
	}()
	stop = func() {
		cancel()
		<-ended
		_ = os.RemoveAll(folder)
	}
	for deadline := time.After(startTime); ; {
		select {
		case <-time.After(200 * time.Millisecond):
			if connection, err := net.Dial("tcp", address); err == nil {
				return address, stop, connection.Close()
			}
			continue
		case <-ended:
		case <-deadline:
		}
		stop()
		return "", nil, fmt.Errorf("the spec did not load in Prism: %.300s", strings.Join(strings.Fields(said.String()), " "))
	}
}
