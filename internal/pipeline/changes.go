package pipeline

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/wake"
)

// sends is equal for as long as the call would make the same request as the same account. Secrets are no part of it.
func (c *call) sends() string {
	request := c.request
	defer func() { c.request = request }()
	if c.prepare(tool.Credential{}) != nil {
		return "nothing"
	}
	auth := c.tool.Auth
	if auth.Type == tool.AuthConnection {
		auth.Name = string(c.snapshot.RefOf(catalog.Connections, auth.Name))
	}
	preview := c.tool.Scrubber.Scrub(tool.Result{Content: jsonvalue.Encode(c.request.Preview()), JSON: true})
	return tool.Digest(string(auth.Type), auth.Name, auth.Username, auth.ClientID, fmt.Sprint(auth.EndUser), string(preview.Content))
}

// restore takes up the stored arguments, provided that they would still make the request that was allowed.
func (c *call) restore() (_ *tool.Error, err error) {
	if c.args, err = jsonvalue.ParseObject(c.state.Arguments); err != nil {
		return nil, err
	}
	if c.tool.Revision() != c.state.Revision {
		if _, err := c.tool.Admit(c.args, c.state.Caller.Auth); err != nil || c.sends() != c.state.Sends {
			return errChanged(c.tool.Name), nil
		}
	}
	_, c.secrets = c.conceal()
	return nil, nil
}

func errChanged(name string) *tool.Error {
	return tool.ToolChanged.Errorf("%s was changed while the call waited, so it did not run; call it again if it is still wanted", name)
}

// Outdated lists the open approvals of calls that would send something else under a snapshot's objects.
func (p *Pipeline) Outdated(snapshot *catalog.Snapshot) (approvals []*tool.Approval, _ error) {
	rows, err := p.store.AwaitingApproval(snapshot.Organisation)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		c, err := p.revive(&row)
		if err != nil {
			return nil, err
		}
		// A tool that is withheld or gone may be back by the time that someone decides.
		if refusal, err := c.findIn(snapshot); refusal != nil || err != nil {
			continue
		}
		if changed, _ := c.restore(); changed != nil {
			approvals = append(approvals, row.Approval)
		}
	}
	return approvals, nil
}

// withdrawOutdated spares people a decision that would come to nothing. Should it fail, the call is still refused when it resumes.
func (p *Pipeline) withdrawOutdated(organisation string) {
	if organisation == wake.Everything {
		return
	}
	snapshot, err := p.catalog.Snapshot(organisation)
	var approvals []*tool.Approval
	if err == nil {
		approvals, err = p.Outdated(snapshot)
	}
	for _, approval := range approvals {
		err = errors.Join(err, p.giveUp(store.Wait{
			ID: approval.ID, Organisation: organisation, Kind: store.ForApproval,
		}, errChanged(approval.Tool)))
	}
	if err != nil {
		slog.Error("outdated approvals could not be withdrawn", "organisation", organisation, "error", err)
	}
}
