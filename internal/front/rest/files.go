package rest

import (
	"context"
	"mime"

	"github.com/danielgtaylor/huma/v2"

	"github.com/toolcrib/toolcrib/internal/auth/access"
	"github.com/toolcrib/toolcrib/internal/tool"
)

var fileReplies = []reply{{"application/octet-stream", &huma.Schema{Type: "string", Format: "binary"}}}

func (a *API) mountFiles() {
	register(a, operation{
		pattern: "GET /api/v1/agents/{agent}/files/{id}", id: "download_file",
		summary: "Download a document that an agent made in this conversation",
		scopes:  needs(access.Call), replies: fileReplies,
	}, a.downloadFile)
	register(a, operation{
		pattern: "GET /api/v1/calls/{id}/files/{file}", id: "download_call_file", summary: "Download a file of a call's result",
		scopes: needs(access.Read, access.Call), replies: fileReplies,
	}, a.downloadFileOfCall)
}

// attachment is a file that a browser saves, and never shows in this server's origin.
type attachment struct {
	ContentType string `header:"Content-Type"`
	Disposition string `header:"Content-Disposition"`
	Policy      string `header:"Content-Security-Policy"`
	Sniffing    string `header:"X-Content-Type-Options"`
	Body        []byte
}

func attach(file *tool.File, err error) (*attachment, error) {
	if err != nil {
		return nil, err
	}
	return &attachment{
		file.ContentType, mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}), "sandbox", "nosniff", file.Content,
	}, nil
}

func (a *API) downloadFile(_ context.Context, by *access.Principal, in *struct {
	OfAgent
	Identified
	User         string `query:"user" doc:"The id of the user that it was made for."`
	UserPool     string `query:"user_pool"`
	Conversation string `query:"conversation" doc:"The conversation that it was made in."`
}) (*attachment, error) {
	caller, err := a.caller(by, in.Agent, tool.ChannelREST, access.Acting{
		User: tool.User{ID: in.User, Pool: in.UserPool}, Conversation: in.Conversation,
	}, false)
	if err != nil {
		return nil, err
	}
	return attach(a.Records.File(caller, in.ID))
}

func (a *API) downloadAsVisitor(ctx context.Context, _ *access.Principal, in *struct {
	OfConversation
	Identified
}) (*attachment, error) {
	caller, err := visitOf(ctx).visitor.In(in.Conversation)
	if err != nil {
		return nil, err
	}
	return attach(a.Records.File(caller, in.ID))
}

func (a *API) downloadFileOfCall(_ context.Context, by *access.Principal, in *struct {
	Identified
	File string `path:"file"`
}) (*attachment, error) {
	call, err := a.visibleCall(by, in.ID)
	if err != nil {
		return nil, err
	}
	return attach(a.Records.FileOf(by.Organisation, &call.Call, in.File))
}
