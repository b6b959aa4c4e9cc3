package rest

import (
	"context"
	"net/http"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/store"
)

// MemberRole is a member's new role.
type MemberRole struct {
	Role string `json:"role" enum:"owner,builder,approver,group_approver,viewer,member"`
}

// Addressee is a person, by email.
type Addressee struct {
	Email string `json:"email"`
}

// Invitee is a person to invite.
type Invitee struct {
	Addressee
	MemberRole
}

func (a *API) mountAccess() {
	type by = *access.Principal
	admin, created := needs(access.Admin), http.StatusCreated

	route(a, operation{pattern: "GET /api/v1/keys", id: "list_keys", summary: "List API keys", scopes: admin},
		func(_ context.Context, by by, in *Paging) (store.List[store.Key], error) {
			return a.Access.Keys(by.Organisation, "", in.page())
		})
	route(a, operation{pattern: "POST /api/v1/keys", id: "create_key", summary: "Create an API key", scopes: admin, status: created},
		func(ctx context.Context, by by, in *body[access.KeyRequest]) (*access.NewKey, error) {
			return a.Access.CreateKey(ctx, by, in.Body)
		})
	action(a, operation{pattern: "DELETE /api/v1/keys/{id}", id: "revoke_key", summary: "Revoke an API key", scopes: admin},
		func(ctx context.Context, by by, in *Identified) error { return a.Access.RevokeKey(ctx, by, in.ID) })

	route(a, operation{pattern: "GET /api/v1/audit", id: "list_audit", summary: "List who changed what", scopes: needs(access.Read)}, a.audit)
	route(a, operation{
		pattern: "DELETE /api/v1/users/{id}", id: "erase_user", summary: "Erase one end user's data", scopes: admin,
	}, a.eraseUser)

	route(a, operation{pattern: "GET /api/v1/organisations", id: "list_organisations",
		summary: "List organisations, as an admin of the default one", scopes: admin},
		func(_ context.Context, by by, _ *struct{}) (list store.List[store.Organisation], err error) {
			if err = by.NeedOperator(); err == nil {
				list.Items, err = a.Access.Organisations()
			}
			return list, err
		})
	route(a, operation{pattern: "POST /api/v1/organisations", id: "create_organisation",
		summary: "Create an organisation, as an admin of the default one", scopes: admin, status: created},
		func(ctx context.Context, by by, in *body[store.Organisation]) (*access.NewOrganisation, error) {
			return a.Access.CreateOrganisation(ctx, by, in.Body.Name)
		})

	route(a, operation{pattern: "GET /api/v1/members", id: "list_members", summary: "List members", scopes: needs(access.Read, access.Admin)},
		func(_ context.Context, by by, _ *struct{}) (list store.List[store.Member], err error) {
			list.Items, err = a.Access.Members(by.Organisation)
			return list, err
		})
	action(a, operation{pattern: "PUT /api/v1/members/{id}", id: "set_role", summary: "Change a member's role", scopes: admin},
		func(ctx context.Context, by by, in *struct {
			Identified
			Body MemberRole
		}) error {
			return a.Access.SetRole(ctx, by, in.ID, in.Body.Role)
		})
	action(a, operation{pattern: "DELETE /api/v1/members/{id}", id: "remove_member", summary: "Remove a member", scopes: admin},
		func(ctx context.Context, by by, in *Identified) error { return a.Access.RemoveMember(ctx, by, in.ID) })

	route(a, operation{pattern: "GET /api/v1/invitations", id: "list_invitations", summary: "List open invitations", scopes: admin},
		func(_ context.Context, by by, in *Paging) (store.List[store.Link], error) {
			return a.Access.Invitations(by.Organisation, in.page())
		})
	route(a, operation{
		pattern: "POST /api/v1/invitations", id: "invite", summary: "Make a link with which a person joins", scopes: admin, status: created,
	},
		func(ctx context.Context, by by, in *body[Invitee]) (*access.NewLink, error) {
			link, err := a.Access.Invite(ctx, by, in.Body.Email, in.Body.Role)
			return a.mailed(ctx, link, err)
		})
	action(a, operation{pattern: "DELETE /api/v1/invitations/{id}", id: "revoke_invitation", summary: "Revoke an invitation", scopes: admin},
		func(ctx context.Context, by by, in *Identified) error {
			return a.Access.RevokeInvitation(ctx, by, in.ID)
		})
	route(a, operation{pattern: "POST /api/v1/password_resets", id: "reset_password",
		summary: "Make a link that sets a new password, as an admin of the default organisation", scopes: admin, status: created},
		func(ctx context.Context, by by, in *body[Addressee]) (*access.NewLink, error) {
			link, err := a.Access.ResetPassword(ctx, by, in.Body.Email)
			return a.mailed(ctx, link, err)
		})
}

func (a *API) mailed(ctx context.Context, link *access.NewLink, err error) (*access.NewLink, error) {
	if err != nil {
		return nil, err
	}
	return link, a.Notify.MailLink(ctx, link)
}

// adminKinds are what only the admin scope can list, so their changes are for it alone.
var adminKinds = []string{"keys", "invitations", "password_resets", "organisations"}

func (a *API) audit(ctx context.Context, by *access.Principal, in *struct {
	Paging
	Kind string `query:"kind" doc:"Such as tools, agents or members. Keys, invitations, password resets and organisations need the admin scope too."`
}) (store.List[store.Change], error) {
	hidden := adminKinds
	if by.Can(access.Admin) {
		hidden = nil
	}
	return a.Records.AuditLog(ctx, by.Organisation, in.Kind, hidden, in.page())
}
