package catalog

import (
	"cmp"
	"slices"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

func required(kind Kind, path string, name *string) meta.Reference {
	return meta.Reference{Kind: meta.Kind(kind), Path: path, Name: name}
}

func referencesOf(spec meta.Spec) []meta.Reference {
	var references []meta.Reference
	switch spec := spec.(type) {
	case *tool.Definition:
		references = spec.References()
	case *KnowledgeBase:
		references = append(references, required(Providers, "provider", &spec.Provider))
	case *Workflow:
		references = spec.references()
	case *Test:
		references = spec.references()
	case *tool.MCPServer:
		references = spec.Auth.References()
	case *IdentityProvider:
		for i := range spec.Agents {
			references = append(references, required(Agents, fault.Index("agents", i), &spec.Agents[i]))
		}
	case *App:
		references = append(references, required(Agents, "agent", &spec.Agent))
	case *Channel:
		references = append(references, required(Groups, "group", &spec.Group))
	case *AgentSpec:
		references = tool.GroupReferences("", nil, spec.Rules, nil)
		for i := 0; spec.Access != nil && i < len(spec.Access.Groups); i++ {
			references = append(references, required(Groups, fault.Index("access.groups", i), &spec.Access.Groups[i]))
		}
		references = append(references, required(Providers, "selection.provider", &spec.Selection.Provider))
		if spec.Model != nil {
			references = append(references, required(Providers, "model.provider", &spec.Model.Provider))
		}
	}
	for _, list := range attachmentsOf(spec) {
		references = slices.Grow(references, len(*list.specs))
		for i := range *list.specs {
			attachment, path := &(*list.specs)[i], fault.Index(list.path, i)
			references = append(references, meta.Reference{Kind: meta.Kind(Tools), Path: path, Name: &attachment.Name, Optional: true})
			if attachment.MCPServer != "" {
				references = append(references, required(MCPServers, path+".mcp_server", &attachment.MCPServer))
			}
			if facts := attachment.Controls.Facts; len(facts) > 0 {
				references = append(references, tool.SourceReferences(path+".controls.facts", facts)...)
			}
			if c := &attachment.Controls; c.Approvers.Named() || len(c.Rules)+len(c.Limits) > 0 {
				references = append(references, tool.GroupReferences(path+".controls.", &c.Approvers, c.Rules, c.Limits)...)
			}
		}
	}
	return slices.DeleteFunc(references, func(r meta.Reference) bool { return *r.Name == "" })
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

// redirect points the references to an object at its new name, or drops them when to is empty. It passes over the kinds in but.
func (d *Draft) redirect(kind Kind, from, to string, but ...Kind) error {
	matches := func(r meta.Reference) bool { return Kind(r.Kind) == kind && *r.Name == from }
	for _, info := range kinds {
		for _, entry := range d.next.List(info.kind) {
			if slices.Contains(but, info.kind) || !slices.ContainsFunc(referencesOf(entry.Spec), matches) {
				continue
			}
			if to == "" && kind == Tools && d.detach(entry, from) {
				continue
			}
			spec := entry.withSecrets()
			for _, r := range referencesOf(spec) {
				if !matches(r) {
					continue
				}
				if to == "" && !r.Optional {
					return fault.Conflict.New("the %s %q uses this %s", info.singular, entry.Name(), kind.Singular())
				}
				*r.Name = to
			}
			for _, list := range attachmentsOf(spec) {
				*list.specs = slices.DeleteFunc(*list.specs, func(a AttachmentSpec) bool { return a.Name+a.MCPServer == "" })
			}
			if err := d.follow(entry, spec); err != nil {
				return fault.Conflict.New("the %s %q cannot follow this change: %v", info.singular, entry.Name(), err)
			}
		}
	}
	return nil
}

// detach takes a tool off an agent without copying and checking its other entries, of which there may be thousands.
// It leaves an agent that has secrets to the usual way. A fact that reads the tool is found with the other references.
func (d *Draft) detach(entry *Entry, toolName string) bool {
	agent, ok := entry.Spec.(*AgentSpec)
	stored := d.base.ByRef(Agents, entry.Ref)
	if !ok || stored == nil || len(secretsOf(agent)) > 0 {
		return false
	}
	spec, next := *agent, *entry
	spec.Tools = slices.DeleteFunc(slices.Clone(agent.Tools), func(a AttachmentSpec) bool { return a.Name == toolName })
	spec.Version, spec.UpdatedAt = stored.Spec.Metadata().Version+1, d.now
	next.Spec, next.Public = &spec, jsonvalue.Encode(&spec)
	d.next.entries[Agents][spec.Name] = &next
	return true
}

// follow puts an object that changes only because another did.
func (d *Draft) follow(entry *Entry, spec meta.Spec) error {
	path, inRequest := d.paths[entry.ID]
	err := d.put(entry.Kind, spec, entry, path)
	if !inRequest {
		delete(d.paths, entry.ID)
	}
	return err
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
			_, err := d.next.Find(Kind(r.Kind), *r.Name)
			faults.Nest(r.Path, err)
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
			if c := &spec.Controls; len(spec.Inputs)+len(c.Facts)+len(c.Rules)+len(c.Limits) == 0 && spec.Output.empty() {
				continue
			}
			attached := d.next.Lookup(Tools, spec.Name)
			if attached != nil && len(faults) == 0 && (changed(entry) || changed(attached) || namesTools(entry)) {
				faults.Nest(fault.Index(list.path, i), d.next.checkAttachment(attached, spec, *list.specs))
			}
		}
	}
	if entry.Kind == Tools && len(faults) == 0 && namesTools(entry) && entry.Tool().Unusable == "" {
		faults.Nest("", d.next.checkPolicy(entry.Name(), entry.Tool().Policies[0], nil))
	}
	switch {
	case len(faults) > 0:
	case entry.Kind == Agents:
		return d.next.checkAgentRules(entry.Spec.(*AgentSpec))
	case entry.Kind == KnowledgeBases:
		return d.next.checkKnowledgeBase(entry.Spec.(*KnowledgeBase))
	case entry.Kind == Workflows:
		return cmp.Or(d.next.checkWorkflow(entry), d.checkSize(entry))
	case entry.source.workflow != nil && changed(entry):
		_, err := d.catalog.compile(d.base.Organisation, definition, entry.source)
		return err
	}
	return faults.Err()
}
