package mcp

import (
	"bytes"
	"context"
	"maps"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/mcp/protocol"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

const maxSubscriptions = 100

// subscribe has an older client's standing stream, on whichever replica that is, tell of changes to a resource.
func (o *offering) subscribe(ctx context.Context, r *request) error {
	held, err := notes[string](o.exchange, subscriptions)
	t := o.watchable(ctx, r.Params.URI)
	switch {
	case err != nil:
		return err
	case t == nil:
		return notFound(r, "there is no such resource")
	case len(held) >= maxSubscriptions:
		return protocol.InvalidParams.Errorf("a session can have at most %d subscriptions", maxSubscriptions)
	}
	if err := o.note(ctx, subscriptions, r.Params.URI, jsonvalue.Encode(r.Params.URI), noteLifetime); err != nil {
		return err
	}
	// The stream subscribes too, but the client's next request may be quicker than that.
	o.browser.Subscribe(ctx, t, protocol.Interests{Resources: []string{r.Params.URI}})
	return nil
}

// news follows the agent's servers for one stream.
type news struct {
	*exchange
	// meta marks each notification with its subscription, in the newest revision.
	meta jsonvalue.Object
	// least is the level of the log, which only a standing stream has.
	least atomic.Pointer[string]

	following string
	stop      context.CancelFunc
}

// follow listens for the interests, in place of those before. It returns the ones that the caller may have.
func (n *news) follow(ctx context.Context, o *offering, wanted protocol.Interests) (granted protocol.Interests) {
	granted.ResourceList = wanted.ResourceList && len(o.resources) > 0
	byTool := map[*catalog.Attachment][]string{}
	for _, uri := range wanted.Resources {
		if t := o.watchable(ctx, uri); t != nil {
			byTool[t], granted.Resources = append(byTool[t], uri), append(granted.Resources, uri)
		}
	}
	if n.stop != nil {
		n.stop()
	}
	ctx, n.stop = context.WithCancel(ctx)
	o.browser.Overhear(ctx, func(heard protocol.Message) { n.pass(heard, granted) })
	for t, uris := range byTool {
		o.browser.Subscribe(ctx, t, protocol.Interests{ResourceList: granted.ResourceList, Resources: uris})
	}
	return granted
}

func (n *news) pass(heard protocol.Message, granted protocol.Interests) {
	var about struct {
		tool.Log
		URI string `json:"uri"`
	}
	_ = jsonvalue.Load(heard.Params, &about) // a changed list has none
	switch least := n.least.Load(); {
	case heard.Method == protocol.LogMethod && least != nil:
		n.log(about.Log, *least)
	case heard.Method == protocol.ResourceUpdated && slices.Contains(granted.Resources, about.URI):
		n.tell(heard.Method, jsonvalue.Object{"uri": about.URI})
	case heard.Method == protocol.ResourcesChanged && granted.ResourceList:
		n.tell(heard.Method, jsonvalue.Object{})
	}
}

func (n *news) tell(method string, params jsonvalue.Object) {
	maps.Copy(params, n.meta)
	n.out.send(nil, method, jsonvalue.Encode(params))
}

// unheard takes the challenge of a refusal that comes too late to be sent.
type unheard struct{ http.ResponseWriter }

func (unheard) Header() http.Header { return http.Header{} }

// keep holds a stream open for as long as its credential holds. It calls changed whenever the catalogue or the wants have.
func (n *news) keep(ctx context.Context, wants func() ([]string, error), changed func(*offering, []string) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(n.Stopping, cancel)()
	return n.Signals.Watch(ctx, n.topic(subscriptions), func() (bool, error) {
		// A client whose user has changed groups opens the stream again, as who they are now.
		if now, err := n.authenticate(unheard{}, n.http); err != nil || !bytes.Equal(now.User.Claims, n.caller.User.Claims) {
			return true, nil
		}
		agent, err := n.Catalog.AgentOf(n.caller)
		if err != nil {
			return true, nil
		}
		uris, err := wants()
		if now := tool.Digest(append([]string{agent.Snapshot.Tag()}, uris...)...); err == nil && now != n.following {
			var o *offering
			if o, err = n.offering(ctx); err == nil {
				n.following, err = now, changed(o, uris)
			}
		}
		n.out.keepAlive()
		return false, err
	})
}

// listen serves a subscription of the newest revision.
func (o *offering) listen(ctx context.Context, r *request) (jsonvalue.Raw, error) {
	wanted := r.Params.Interests
	if !o.streams || len(wanted.Resources) > maxSubscriptions {
		return nil, protocol.InvalidParams.Errorf("a subscription must accept an event stream, and name at most %d resources", maxSubscriptions)
	}
	n := &news{exchange: o.exchange, meta: jsonvalue.Object{"_meta": jsonvalue.Object{"io.modelcontextprotocol/subscriptionId": r.ID}}}
	err := n.keep(ctx, func() ([]string, error) { return wanted.Resources, nil }, func(o *offering, _ []string) error {
		if granted := n.follow(ctx, o, wanted); n.following == "" {
			n.tell(protocol.Listening, jsonvalue.Object{"notifications": granted})
		}
		return nil
	})
	return jsonvalue.Encode(jsonvalue.Object{"resultType": complete, "_meta": n.meta["_meta"]}), err
}

// stand serves an older client's standing stream.
func (ex *exchange) stand(ctx context.Context) {
	ex.out.allowed = true
	defer ex.out.end()
	ex.out.keepAlive()
	n, lists := &news{exchange: ex}, map[string]string{}
	wants := func() ([]string, error) {
		n.least.Store(new(ex.level()))
		return notes[string](ex, subscriptions)
	}
	// The client opens the stream again after a failure.
	_ = n.keep(ctx, wants, func(o *offering, uris []string) error {
		n.follow(ctx, o, protocol.Interests{ResourceList: true, Resources: uris})
		tools, err := ex.tools(ctx, ex.caller)
		if err != nil {
			return err
		}
		holders := make([]string, len(o.resources))
		for i, t := range o.resources {
			holders[i] = t.Revision()
		}
		for kind, list := range map[string]jsonvalue.Raw{
			"tools": jsonvalue.Encode(tools), "prompts": jsonvalue.Encode(o.listPrompts()), "resources": jsonvalue.Encode(holders),
		} {
			before := lists[kind]
			if lists[kind] = tool.Digest(string(list)); before != "" && before != lists[kind] {
				n.tell("notifications/"+kind+"/list_changed", jsonvalue.Object{})
			}
		}
		return nil
	})
}
