package visitor

import (
	"cmp"
	"context"
	"time"

	"github.com/toolcrib/toolcrib/internal/auth/jwt"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
)

const minVisitorToken = 20

// Visitor is a person at an app: signed in, or known only by a random token that their browser keeps.
type Visitor struct {
	App *Published
	// Expires is when a signed-in visitor's token does.
	Expires time.Time
	caller  tool.Caller
	address string
}

// Identify authenticates a visitor by an identity token if there is one, else by their browser's token.
func (s *Service) Identify(ctx context.Context, app *Published, authorization, visitorToken, address string) (*Visitor, error) {
	v := &Visitor{App: app, address: address, caller: tool.Caller{
		Organisation: app.Organisation, Agent: app.AgentRef, App: app.Ref, Channel: tool.ChannelWidget,
		Credential: "visitor_" + tool.Digest(app.ID, "anonymous", visitorToken),
	}}
	var err error
	switch {
	case authorization != "":
		if v.caller.User, v.Expires, err = s.tokens.Verify(ctx, app.rules(), jwt.Bearer(authorization)); err != nil {
			return nil, fault.Unauthenticated.New("the identity token is refused: %v", err)
		}
		v.caller.Credential, v.caller.User.Pool = "visitor_"+tool.Digest(app.ID, "user", v.caller.User.ID), app.Pool
	case app.Anonymous.Refused:
		return nil, fault.Unauthenticated.New("sign in to use this chat")
	case len(visitorToken) < minVisitorToken:
		return nil, fault.Unauthenticated.New("send an identity token, or a random Toolcrib-Visitor of at least %d characters", minVisitorToken)
	}
	if v.caller.Auth, err = v.caller.User.Auth(); err != nil {
		return nil, fault.Unauthenticated.New("the identity token is refused: %v", err)
	}
	return v, nil
}

// In returns the visitor as the caller in one of their conversations. The same name means another
// conversation for another visitor.
func (v *Visitor) In(conversation string) (*tool.Caller, error) {
	caller := v.caller
	caller.Conversation = conversation
	return &caller, fault.Under("conversation", tool.CheckLabel(conversation))
}

func (p *Published) rules() jwt.Rules {
	identity := p.Identity
	return jwt.Rules{
		Organisation: p.Organisation, Secret: cmp.Or(identity.Secret, p.Secret), JWKSURL: identity.JWKSURL,
		Algorithms: identity.Accepted(), Issuer: identity.Issuer, Audience: identity.Audience,
	}
}
