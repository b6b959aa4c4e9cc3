package catalog

import (
	"slices"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Document is a config file.
type Document struct {
	Version           int                `json:"version,omitzero" doc:"The format, 1."`
	Toolboxes         []Toolbox          `json:"toolboxes,omitempty"`
	Connections       []Connection       `json:"connections,omitempty"`
	MCPServers        []tool.MCPServer   `json:"mcp_servers,omitempty"`
	Tools             []tool.Definition  `json:"tools,omitempty"`
	Providers         []model.Provider   `json:"providers,omitempty"`
	KnowledgeBases    []KnowledgeBase    `json:"knowledge_bases,omitempty"`
	Workflows         []Workflow         `json:"workflows,omitempty"`
	Agents            []AgentSpec        `json:"agents,omitempty"`
	Apps              []App              `json:"apps,omitempty"`
	IdentityProviders []IdentityProvider `json:"identity_providers,omitempty"`
	Webhooks          []Subscription     `json:"webhooks,omitempty"`
}

// section is a document's list of one kind.
type section struct {
	specs []meta.Spec
	add   func(meta.Spec)
}

func sectionOf[T any, P interface {
	*T
	meta.Spec
}](list *[]T) section {
	s := section{add: func(spec meta.Spec) { *list = append(*list, *spec.(P)) }}
	for i := range *list {
		s.specs = append(s.specs, P(&(*list)[i]))
	}
	return s
}

func (doc *Document) sections() map[Kind]section {
	return map[Kind]section{
		Toolboxes:         sectionOf(&doc.Toolboxes),
		Connections:       sectionOf(&doc.Connections),
		MCPServers:        sectionOf(&doc.MCPServers),
		IdentityProviders: sectionOf(&doc.IdentityProviders),
		Tools:             sectionOf(&doc.Tools),
		Providers:         sectionOf(&doc.Providers),
		KnowledgeBases:    sectionOf(&doc.KnowledgeBases),
		Workflows:         sectionOf(&doc.Workflows),
		Agents:            sectionOf(&doc.Agents),
		Apps:              sectionOf(&doc.Apps),
		Webhooks:          sectionOf(&doc.Webhooks),
	}
}

// Export returns every object, without secrets and without what the server sets.
func (s *Snapshot) Export() *Document {
	doc := &Document{Version: 1}
	for kind, section := range doc.sections() {
		for _, entry := range s.List(kind) {
			section.add(entry.Exported())
		}
	}
	return doc
}

// Apply puts every object of a document and, with prune, deletes the objects that it lacks.
func (d *Draft) Apply(doc *Document, prune bool) error {
	if doc.Version != 0 && doc.Version != 1 {
		return fault.At("version", "this Toolcrib reads version 1, not %d", doc.Version)
	}
	sections := doc.sections()
	if prune {
		d.prune(doc, sections)
	}
	var faults fault.Fields
	for _, info := range kinds {
		first := map[string]string{}
		for i, spec := range sections[info.kind].specs {
			name, path := spec.Metadata().Name, fault.Index(string(info.kind), i)
			if earlier, repeated := first[name]; repeated {
				faults.Add(path+".name", "%q is also the name of %s", name, earlier)
				continue
			}
			first[name] = path
			faults.Nest(path, d.put(info.kind, spec, d.next.Lookup(info.kind, name), path))
		}
	}
	return faults[:min(len(faults), maxFaults)].Err()
}

func (d *Draft) prune(doc *Document, sections map[Kind]section) {
	for kind, section := range sections {
		wanted := map[string]bool{}
		for _, spec := range section.specs {
			wanted[spec.Metadata().Name] = true
		}
		for name := range d.next.entries[kind] {
			inUse := kind == Toolboxes && slices.ContainsFunc(doc.Tools, func(t tool.Definition) bool { return t.Toolbox == name })
			if !wanted[name] && !inUse {
				delete(d.next.entries[kind], name)
			}
		}
	}
}
