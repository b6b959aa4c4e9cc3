package catalog

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// reference is a field of one object that names another.
type reference struct {
	kind Kind
	path string
	name *string
	// optional references are dropped when their object is deleted; the others prevent that.
	optional bool
}

func referencesOf(spec meta.Spec) []reference {
	var references []reference
	switch spec := spec.(type) {
	case *tool.Definition:
		references = append(references, reference{Toolboxes, "toolbox", &spec.Toolbox, true})
		if spec.Auth.Type == tool.AuthConnection {
			references = append(references, reference{Connections, "auth.name", &spec.Auth.Name, false})
		}
		if spec.MCP != nil {
			references = append(references, reference{MCPServers, "mcp.server", &spec.MCP.Server, false})
		}
		if spec.Workflow != nil {
			references = append(references, reference{Workflows, "workflow.name", &spec.Workflow.Name, false})
		}
		if spec.Retriever != nil {
			references = append(references, reference{KnowledgeBases, "retriever.knowledge_base", &spec.Retriever.KnowledgeBase, false})
		}
	case *KnowledgeBase:
		references = append(references, reference{Providers, "provider", &spec.Provider, false})
	case *Workflow:
		references = spec.references()
	case *tool.MCPServer:
		if spec.Auth.Type == tool.AuthConnection {
			references = append(references, reference{Connections, "auth.name", &spec.Auth.Name, false})
		}
	case *IdentityProvider:
		for i := range spec.Agents {
			references = append(references, reference{Agents, fault.Index("agents", i), &spec.Agents[i], false})
		}
	case *App:
		references = append(references, reference{Agents, "agent", &spec.Agent, false})
	case *AgentSpec:
		references = append(references, reference{Providers, "selection.provider", &spec.Selection.Provider, false})
		if spec.Model != nil {
			references = append(references, reference{Providers, "model.provider", &spec.Model.Provider, false})
		}
	}
	for _, list := range attachmentsOf(spec) {
		for i := range *list.specs {
			references = append(references, reference{Tools, fault.Index(list.path, i), &(*list.specs)[i].Name, true})
		}
	}
	return slices.DeleteFunc(references, func(r reference) bool { return *r.name == "" })
}

// attachmentList is one of an object's lists of attached tools.
type attachmentList struct {
	path  string
	specs *[]AttachmentSpec
}

func attachmentsOf(spec meta.Spec) (lists []attachmentList) {
	switch spec := spec.(type) {
	case *AgentSpec:
		return []attachmentList{{"tools", &spec.Tools}}
	case *App:
		return []attachmentList{{"tools", &spec.Tools}}
	case *Workflow:
		for i, step := range spec.Steps {
			if step.Toolbox != nil {
				lists = append(lists, attachmentList{fault.Index("steps", i) + ".toolbox.tools", &step.Toolbox.Tools})
			}
		}
	}
	return lists
}

// redirect points the references to an object at its new name, or drops them when to is empty.
func (d *Draft) redirect(kind Kind, from, to string) error {
	matches := func(r reference) bool { return r.kind == kind && *r.name == from }
	for _, info := range kinds {
		for _, entry := range d.next.List(info.kind) {
			if !slices.ContainsFunc(referencesOf(entry.Spec), matches) {
				continue
			}
			spec := entry.Copy()
			for _, r := range referencesOf(spec) {
				if !matches(r) {
					continue
				}
				if to == "" && !r.optional {
					return fault.Conflict.New("the %s %q uses this %s", info.singular, entry.Name(), kind.Singular())
				}
				*r.name = to
			}
			for _, list := range attachmentsOf(spec) {
				*list.specs = slices.DeleteFunc(*list.specs, func(a AttachmentSpec) bool { return a.Name == "" })
			}
			if err := d.Put(info.kind, spec); err != nil {
				return fault.Conflict.New("the %s %q cannot follow this change: %v", info.singular, entry.Name(), err)
			}
		}
	}
	return nil
}

// expandToolboxes attaches each tool of a named toolbox on its own, so that later moves change no agent.
func (d *Draft) expandToolboxes(list attachmentList) error {
	attached := map[string]bool{}
	for _, attachment := range *list.specs {
		attached[attachment.Name] = true
	}
	var expanded []AttachmentSpec
	for i, attachment := range *list.specs {
		if attachment.Toolbox == "" {
			expanded = append(expanded, attachment)
			continue
		}
		if _, err := d.next.Find(Toolboxes, attachment.Toolbox); err != nil {
			return fault.Under(fault.Index(list.path, i)+".toolbox", err)
		}
		for _, entry := range d.next.List(Tools) {
			if entry.Spec.(*tool.Definition).Toolbox == attachment.Toolbox && !attached[entry.Name()] {
				single := attachment
				single.Name, single.Toolbox, attached[entry.Name()] = entry.Name(), "", true
				expanded = append(expanded, single)
			}
		}
	}
	*list.specs = expanded
	return nil
}

// maxFaults bounds the work of suggesting names when a large file is wrong throughout.
const maxFaults = 50

// checkReferences makes sure that what changed still fits everything that refers to it.
func (d *Draft) checkReferences() error {
	var faults fault.Fields
	for _, info := range kinds {
		for _, entry := range d.next.List(info.kind) {
			err := d.checkEntry(entry)
			path, inRequest := d.paths[entry.ID]
			if err != nil && !inRequest {
				return fault.Conflict.New("this change would break the %s %q: %v", info.singular, entry.Name(), err)
			}
			if faults.Nest(path, err); len(faults) >= maxFaults {
				return faults
			}
		}
	}
	return faults.Err()
}

func (d *Draft) checkEntry(entry *Entry) error {
	var faults fault.Fields
	for _, r := range referencesOf(entry.Spec) {
		if len(faults) < maxFaults {
			_, err := d.next.Find(r.kind, *r.name)
			faults.Nest(r.path, err)
		}
	}
	definition, _ := entry.Spec.(*tool.Definition)
	if entry.Kind == MCPServers {
		definition = ServerTool(entry).Definition
	}
	if definition != nil && definition.Auth.Type == tool.AuthConnection && len(faults) == 0 {
		_, err := d.next.ConnectionFor(definition)
		faults.Nest("auth.name", err)
	}
	changed := func(e *Entry) bool { return d.base.Lookup(e.Kind, e.Name()) != e }
	for _, list := range attachmentsOf(entry.Spec) {
		for i, spec := range *list.specs {
			customised := len(spec.Inputs)+len(spec.Controls.Rules)+len(spec.Controls.Limits) > 0
			if attached := d.next.Lookup(Tools, spec.Name); customised && attached != nil && (changed(entry) || changed(attached)) {
				faults.Nest(fault.Index(list.path, i), Attach(attached.tool(), spec).problem)
			}
		}
	}
	switch {
	case len(faults) > 0:
	case entry.Kind == KnowledgeBases:
		return d.next.checkKnowledgeBase(entry.Spec.(*KnowledgeBase))
	case entry.Kind == Workflows:
		return d.next.checkWorkflow(entry)
	case entry.source.workflow != nil && changed(entry):
		_, err := d.catalog.compile(d.base.Organisation, definition, entry.source)
		return err
	}
	return faults.Err()
}

// checkAddresses asks the guard once about each origin that the draft newly points an object at.
func (d *Draft) checkAddresses(ctx context.Context) error {
	fields := map[string][]string{}
	for _, edit := range d.Edits {
		before := origins(edit.Before)
		for field, origin := range origins(edit.After) {
			if before[field] != origin {
				fields[origin] = append(fields[origin], fault.Join(d.paths[edit.ID()], field))
			}
		}
	}
	var (
		mu       sync.Mutex
		refusals = map[string]error{}
		checks   errgroup.Group
	)
	checks.SetLimit(64)
	for origin := range fields {
		checks.Go(func() error {
			err := d.catalog.Guard.Check(ctx, d.base.Organisation, origin)
			mu.Lock()
			defer mu.Unlock()
			refusals[origin] = err
			return nil
		})
	}
	var faults fault.Fields
	err := checks.Wait()
	for _, origin := range slices.Sorted(maps.Keys(refusals)) {
		faults.Nest(fields[origin][0], refusals[origin])
	}
	return errors.Join(err, faults.Err())
}

func origins(entry *Entry) map[string]string {
	if entry == nil {
		return nil
	}
	spec, ok := entry.Spec.(addresser)
	if !ok {
		return nil
	}
	addresses := spec.Addresses()
	for field, address := range addresses {
		addresses[field] = tool.Origin(address)
	}
	return addresses
}
