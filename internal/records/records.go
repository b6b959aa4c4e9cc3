// Package records reads what calls, approvals and turns left behind, under the names that their objects have now.
package records

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
	"github.com/toolcrib/toolcrib/internal/util/seal"
	"github.com/toolcrib/toolcrib/internal/util/wake"
)

// Service reads the records of all organisations.
type Service struct {
	store   *store.Store
	box     *seal.Box
	catalog *catalog.Catalog
	signals *wake.Hub
}

// New returns the service.
func New(db *store.Store, box *seal.Box, objects *catalog.Catalog, signals *wake.Hub) *Service {
	return &Service{db, box, objects, signals}
}

// refOf finds the object that has a name or, for the log's sake, the last one that had it.
func refOf(snapshot *catalog.Snapshot, kind catalog.Kind, name string) (string, error) {
	if name == "" || snapshot.Lookup(kind, name) != nil {
		return string(snapshot.RefOf(kind, name)), nil
	}
	_, deleted, err := snapshot.Deleted(kind)
	return string(cmp.Or(deleted[name], snapshot.RefOf(kind, name))), err
}

// ofAgent turns the agent's name in a filter into its ref.
func (s *Service) ofAgent(organisation string, agent *string) (*catalog.Snapshot, error) {
	snapshot, err := s.catalog.Snapshot(organisation)
	if err == nil {
		*agent, err = refOf(snapshot, catalog.Agents, *agent)
	}
	return snapshot, err
}

func (s *Service) ofCalls(organisation string, f *store.CallFilter) (*catalog.Snapshot, error) {
	snapshot, err := s.ofAgent(organisation, &f.Agent)
	if err != nil {
		return nil, err
	}
	if f.Workflow != "" {
		if f.Tool != "" || f.Search != "" {
			return nil, fault.At("workflow", "cannot be given with tool or q")
		}
		f.Tools, err = running(snapshot, f.Workflow)
		return snapshot, err
	}
	if part := strings.ToLower(strings.TrimSpace(f.Search)); part != "" && f.Tool == "" {
		f.Tools, err = calledLike(snapshot, part)
		return snapshot, err
	}
	workflow := snapshot.Lookup(catalog.Workflows, f.Tool)
	if f.Tool, err = refOf(snapshot, catalog.Tools, f.Tool); workflow != nil {
		f.Tools = []string{f.Tool, string(workflow.Ref)}
	}
	return snapshot, err
}

// running lists the refs of a workflow and of the tools that run it.
func running(snapshot *catalog.Snapshot, name string) ([]string, error) {
	workflow, err := snapshot.Find(catalog.Workflows, name)
	if err != nil {
		return nil, fault.At("workflow", "%v", err)
	}
	refs := []string{string(workflow.Ref)}
	for entry := range snapshot.All(catalog.Tools) {
		if source := entry.Spec.(*tool.Definition).Workflow; source != nil && source.Name == name {
			refs = append(refs, string(entry.Ref))
		}
	}
	return refs, nil
}

// maxFound keeps a search within what one statement can name.
const maxFound = 10_000

// calledLike lists the refs of whatever can be called, or once could, and has a part in its name.
func calledLike(snapshot *catalog.Snapshot, part string) ([]string, error) {
	names, err := namesOf(snapshot, catalog.Workflows, catalog.Tools)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{tool.SearchTools, tool.ToolHistory, tool.WebSearchTool, tool.ReadPageTool, tool.CreateDocumentTool} {
		names[snapshot.RefOf(catalog.Tools, name)] = name
	}
	refs := []string{string(snapshot.RefOf(catalog.Tools, part))} // a model may have called a name that no tool has
	for ref, name := range names {
		if strings.Contains(strings.ToLower(name), part) {
			refs = append(refs, string(ref))
		}
	}
	if len(refs) > maxFound {
		return nil, fault.At("q", "is in the names of more than %d tools; give more of the name", maxFound)
	}
	return refs, nil
}

// namesOf maps the refs of the objects of some kinds, deleted ones too, to their last names.
func namesOf(snapshot *catalog.Snapshot, kinds ...catalog.Kind) (map[meta.Ref]string, error) {
	names := map[meta.Ref]string{}
	for _, kind := range kinds {
		deleted, _, err := snapshot.Deleted(kind)
		if err != nil {
			return nil, err
		}
		maps.Copy(names, deleted)
		for entry := range snapshot.All(kind) {
			names[entry.Ref] = entry.Name()
		}
	}
	return names, nil
}

func each[T any](list store.List[T], err error, follow func(*T)) (store.List[T], error) {
	for i := range list.Items {
		follow(&list.Items[i])
	}
	return list, err
}

// Call returns one call.
func (s *Service) Call(organisation, callID string) (*store.Call, error) {
	row, err := s.store.Call(organisation, callID)
	if err != nil {
		return nil, err
	}
	snapshot, err := s.catalog.Snapshot(organisation)
	if err == nil {
		snapshot.FollowCall(&row.Call)
	}
	return row, err
}

// Paused is for waiting until a call needs someone, or has finished.
func Paused(status tool.Status) bool { return status != tool.Running }

// Await returns a call once its status is as wanted, or as it stands when the wait is over.
func (s *Service) Await(
	ctx context.Context, organisation, callID string, wait time.Duration, wanted func(tool.Status) bool,
) (*tool.Call, error) {
	return s.AwaitCall(ctx, organisation, callID, wait, func(call *tool.Call) bool { return wanted(call.Status) })
}

// AwaitCall is [Service.Await] for more than the status.
func (s *Service) AwaitCall(
	ctx context.Context, organisation, callID string, wait time.Duration, wanted func(*tool.Call) bool,
) (*tool.Call, error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	var latest *tool.Call
	err := s.signals.Watch(ctx, callID, func() (bool, error) {
		row, err := s.Call(organisation, callID)
		if err != nil {
			return false, err
		}
		latest = row.ForCaller()
		return wanted(latest), nil
	})
	return latest, err
}

// Calls lists the log from the latest call.
func (s *Service) Calls(
	ctx context.Context, organisation string, f store.CallFilter, page store.Page,
) (list store.List[tool.Call], _ error) {
	snapshot, err := s.ofCalls(organisation, &f)
	if err != nil {
		return list, err
	}
	list, err = s.store.Log(ctx).Calls(organisation, f, page)
	return each(list, err, snapshot.FollowCall)
}

// Usage totals the matching calls.
func (s *Service) Usage(ctx context.Context, organisation string, f store.CallFilter, by string) ([]store.Usage, error) {
	snapshot, err := s.ofCalls(organisation, &f)
	if err != nil {
		return nil, err
	}
	groups, err := s.store.Log(ctx).Usage(organisation, f, by)
	kinds := map[string][]catalog.Kind{"agent": {catalog.Agents}, "tool": {catalog.Workflows, catalog.Tools}}[by]
	if err != nil || kinds == nil {
		return groups, err
	}
	names, err := namesOf(snapshot, kinds...)
	if err != nil {
		return nil, err
	}
	var merged []store.Usage
	places := map[string]int{}
	for _, group := range groups {
		group.Group = cmp.Or(names[meta.Ref(group.Group)], strings.TrimPrefix(group.Group, string(catalog.Unclaimed(""))))
		if i, seen := places[group.Group]; seen {
			merged[i].Add(group)
		} else {
			places[group.Group], merged = len(merged), append(merged, group)
		}
	}
	return merged, nil
}

// Run returns one run.
func (s *Service) Run(organisation, runID string) (*store.Run, error) {
	return s.store.Run(organisation, runID)
}

// Runs lists runs from the latest.
func (s *Service) Runs(ctx context.Context, organisation string, f store.RunFilter, page store.Page) (list store.List[tool.Run], _ error) {
	snapshot, err := s.ofAgent(organisation, &f.Agent)
	if err != nil {
		return list, err
	}
	list, err = s.store.Log(ctx).Runs(organisation, f, page)
	return each(list, err, snapshot.FollowRun)
}

// Inbox lists conversations from the one with the latest message.
func (s *Service) Inbox(
	ctx context.Context, organisation, agent, user string, page store.Page,
) (list store.List[store.InboxEntry], _ error) {
	snapshot, err := s.ofAgent(organisation, &agent)
	if err != nil {
		return list, err
	}
	list, err = s.store.Log(ctx).Inbox(organisation, agent, user, page)
	return each(list, err, func(entry *store.InboxEntry) { snapshot.FollowParty(&entry.Party) })
}

// Event returns an event that was put to a page.
func (s *Service) Event(organisation, eventID string) (*store.PageEvent, error) {
	event, err := s.store.PageEvent(eventID)
	if err == nil && event.Organisation != organisation {
		return nil, fault.NotFound.New("there is no such event")
	}
	return event, err
}

// Events lists them from the latest, of one conversation or status if given.
func (s *Service) Events(organisation, conversationID, status string, page store.Page) (list store.List[tool.PageEvent], _ error) {
	snapshot, err := s.catalog.Snapshot(organisation)
	if err != nil {
		return list, err
	}
	list, err = s.store.PageEvents(organisation, conversationID, status, page)
	return each(list, err, func(event *tool.PageEvent) { event.App = snapshot.NameOf(catalog.Apps, event.AppRef, event.App) })
}

// File returns a file of the caller's conversation.
func (s *Service) File(caller *tool.Caller, fileID string) (*tool.File, error) {
	return s.store.File(caller, fileID)
}

// FileOf returns one of the files that a call's result held.
func (s *Service) FileOf(organisation string, call *tool.Call, fileID string) (*tool.File, error) {
	i := slices.IndexFunc(call.Files, func(file tool.File) bool { return file.ID == fileID })
	switch {
	case i < 0:
		return nil, fault.NotFound.New("the call has no such file")
	case call.Files[i].Content != nil:
		return &call.Files[i], nil
	}
	return s.store.AnyFile(organisation, fileID)
}

// Verbatim returns a call's result as its MCP server sent it, or nil.
func (s *Service) Verbatim(organisation string, call *tool.Call) (jsonvalue.Raw, error) {
	if call.JSON != "" || !call.Status.Finished() {
		return call.Verbatim, nil
	}
	file, err := s.store.AnyFile(organisation, tool.VerbatimID(call.ID))
	if fault.NotFound.Has(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return file.Content, nil
}

// Versions lists an object's, the latest first.
func (s *Service) Versions(organisation string, entry *catalog.Entry, page store.Page) (store.List[store.Change], error) {
	return s.store.Changes(organisation, "", entry.ID, page)
}

// AuditLog lists the changes of one kind, or of all but the hidden ones.
func (s *Service) AuditLog(
	ctx context.Context, organisation, kind string, hidden []string, page store.Page,
) (store.List[store.Change], error) {
	return s.store.Log(ctx).AuditLog(organisation, kind, hidden, page)
}
