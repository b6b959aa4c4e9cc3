// Package shopify is the tool type that acts on a Shopify store: through the Admin API, or for the cart in the shopper's page.
package shopify

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/toolcrib/toolcrib/internal/outbound"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/tooltype/event"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const (
	apiVersion = "2026-10"
	// Throttling is routine, so a short wait is made here whatever the tool's retries.
	throttledAttempts = 3
	longestWait       = 5 * time.Second
)

//go:embed *.graphql
var documents embed.FS

// action gives a call's variables, and the function that makes the result from the reply's data.
type action func(tool.Invocation) (variables map[string]string, present presenter, err error)

type presenter func(data jsonvalue.Raw) (jsonvalue.Raw, error)

var actions = map[tool.ShopifyAction]action{
	tool.SearchProducts: searchProducts, tool.GetProduct: getProduct, tool.GetPolicies: getPolicies, tool.LookUpOrder: lookUpOrder,
}

// Compiler returns the compiler of Shopify tools.
func Compiler(guard *outbound.Guard) tool.Compiler {
	return func(organisation string, definition *tool.Definition) (tool.Executor, error) {
		name := definition.Shopify.Action
		if name.InPage() {
			return event.Compile(organisation, definition)
		}
		address, err := outbound.ParseURL(definition.Address() + "/admin/api/" + apiVersion + "/graphql.json")
		if err != nil {
			return nil, fault.Under("shopify.store", err)
		}
		document, err := documents.ReadFile(string(name) + ".graphql")
		return request{action: actions[name], document: string(document), Request: outbound.Request{
			Client: guard.Client(organisation), Method: http.MethodPost, URL: *address,
			Headers: []tool.Header{{Name: "Content-Type", Value: "application/json"}},
		}}, err
	}
}

// request is also the executor, which has no body yet.
type request struct {
	outbound.Request
	action    action
	document  string
	present   presenter
	arguments jsonvalue.Object
}

func (request) Needs() tool.Needs { return tool.Needs{} }

func (r request) Prepare(invocation tool.Invocation) (tool.Request, error) {
	variables, present, err := r.action(invocation)
	if err != nil {
		return nil, err
	}
	r.present, r.arguments = present, invocation.Arguments
	r.Credential = tool.Credential{Name: "X-Shopify-Access-Token", Secret: invocation.Credential.Secret}
	r.Body = jsonvalue.Encode(struct {
		Query     string            `json:"query"`
		Variables map[string]string `json:"variables"`
	}{r.document, variables})
	return &r, nil
}

// Preview adds the arguments, as some pick from the reply and so belong in the cache's key.
func (r *request) Preview() tool.Preview {
	preview := r.Request.Preview()
	preview.Body += "\n\nfor " + string(jsonvalue.Encode(r.arguments))
	return preview
}

func (r *request) Send(ctx context.Context) (tool.Result, *tool.Failure) {
	for attempt := 1; ; attempt++ {
		result, failure := r.attempt(ctx)
		if failure == nil || failure.Code != tool.RateLimited || attempt == throttledAttempts || failure.RetryAfter > longestWait {
			return result, failure
		}
		select {
		case <-time.After(failure.RetryAfter):
		case <-ctx.Done():
			return result, failure
		}
	}
}

type reply struct {
	Data       jsonvalue.Raw  `json:"data"`
	Errors     []graphQLError `json:"errors"`
	Extensions struct {
		Cost struct {
			Requested float64 `json:"requestedQueryCost"`
			Bucket    struct {
				Available float64 `json:"currentlyAvailable"`
				PerSecond float64 `json:"restoreRate"`
			} `json:"throttleStatus"`
		} `json:"cost"`
	} `json:"extensions"`
}

type graphQLError struct {
	Message    string `json:"message"`
	Extensions struct {
		Code string `json:"code,omitzero"`
	} `json:"extensions,omitzero"`
}

// wait is how long the bucket takes to hold what the query costs.
func (r reply) wait() time.Duration {
	cost := r.Extensions.Cost
	if cost.Bucket.PerSecond <= 0 {
		return time.Second
	}
	seconds := (cost.Requested - cost.Bucket.Available) / cost.Bucket.PerSecond
	return time.Duration(min(max(seconds, 0.05), 3600) * float64(time.Second))
}

// attempt reads a reply that says 200 whether it was throttled, refused or answered.
func (r *request) attempt(ctx context.Context) (tool.Result, *tool.Failure) {
	result, failure := r.Request.Send(ctx)
	if failure != nil {
		return result, failure
	}
	var answer reply
	err := jsonvalue.Load(result.Content, &answer)
	switch {
	case slices.ContainsFunc(answer.Errors, func(e graphQLError) bool { return e.Extensions.Code == "THROTTLED" }):
		return tool.Result{}, &tool.Failure{
			Code: tool.RateLimited, Message: "Shopify is throttling this store", Delivery: tool.Rejected, Transient: true, RetryAfter: answer.wait(),
		}
	case len(answer.Errors) > 0:
		// Only the errors are shown: partial data has not been held against the caller.
		return tool.Result{}, &tool.Failure{
			Code: tool.UpstreamError, Message: "Shopify refused the request",
			Body: tool.Result{Content: jsonvalue.Encode(answer.Errors), JSON: true}, Delivery: tool.Rejected,
		}
	case err == nil:
		result.Content, err = r.present(answer.Data)
	}
	if err != nil {
		return tool.Result{}, &tool.Failure{
			Code:    tool.UpstreamError,
			Message: "the reply is not that of Shopify's Admin API; is the store its myshopify.com domain?", Delivery: tool.Answered,
		}
	}
	return result, nil
}

// presenting makes a presenter from a function between two types.
func presenting[Data, Result any](convert func(Data) Result) presenter {
	return func(raw jsonvalue.Raw) (jsonvalue.Raw, error) {
		var data *Data
		if err := jsonvalue.Load(raw, &data); err != nil || data == nil {
			return nil, cmp.Or(err, errors.New("the reply has no data"))
		}
		return jsonvalue.Encode(convert(*data)), nil
	}
}

// connection is GraphQL's page of a list.
type connection[T any] struct {
	Nodes    []T `json:"nodes"`
	PageInfo struct {
		More bool `json:"hasNextPage"`
	} `json:"pageInfo"`
}
