package catalog

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Document is a config file.
type Document struct {
	Version           int                `json:"version,omitzero" doc:"The format, 1."`
	Groups            []Group            `json:"groups,omitempty"`
	Channels          []Channel          `json:"channels,omitempty"`
	SSOProviders      []SSOProvider      `json:"sso_providers,omitempty"`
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
	Tests             []Test             `json:"tests,omitempty"`
}

// section is a document's list of one kind.
type section struct {
	specs []meta.Spec
	add   func(meta.Spec)
	// listed is true if the document has the list, even an empty one.
	listed bool
}

func sectionOf[T any, P interface {
	*T
	meta.Spec
}](list *[]T) section {
	s := section{listed: *list != nil, add: func(spec meta.Spec) { *list = append(*list, *spec.(P)) }}
	for i := range *list {
		s.specs = append(s.specs, P(&(*list)[i]))
	}
	return s
}

func (doc *Document) sections() map[Kind]section {
	return map[Kind]section{
		Groups:            sectionOf(&doc.Groups),
		Channels:          sectionOf(&doc.Channels),
		SSOProviders:      sectionOf(&doc.SSOProviders),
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
		Tests:             sectionOf(&doc.Tests),
	}
}

// Export returns every object, without secrets and without what the server sets.
// With variables, [secret:NAME] stands for each secret.
func (s *Snapshot) Export(variables bool) *Document {
	taken := map[string]int{}
	doc := &Document{Version: 1}
	sections := doc.sections()
	for _, info := range kinds {
		for _, entry := range s.List(info.kind) {
			spec := entry.Exported()
			if variables {
				nameSecrets(spec, entry, taken)
			}
			sections[info.kind].add(spec)
		}
	}
	return doc
}

var notInNames = regexp.MustCompile(`[^A-Z0-9]+`)

func nameSecrets(spec meta.Spec, entry *Entry, taken map[string]int) {
	stored, markers := secretsOf(entry.Spec), map[string]string{}
	for _, path := range keys(stored) {
		name := strings.ToUpper(entry.Kind.Singular() + " " + entry.Name() + " " + strings.TrimSuffix(path, "].value"))
		name = strings.Trim(notInNames.ReplaceAllString(name, "_"), "_")
		if taken[name]++; taken[name] > 1 {
			name += fmt.Sprint("__", taken[name])
		}
		markers[path] = "[secret:" + name + "]"
	}
	fillSecrets(spec, markers)
}

// Pruning says what applying a document may delete.
type Pruning struct {
	Prune      bool `query:"prune" doc:"Delete the objects that the file's lists lack. A list that it leaves out is left alone."`
	DeleteData bool `query:"delete_data" doc:"Let that delete documents and users' connected accounts."`
}

// Apply puts every object of a document.
func (d *Draft) Apply(doc *Document, pruning Pruning) error {
	if doc.Version != 0 && doc.Version != 1 {
		return fault.At("version", "this Toolcrib reads version 1, not %d", doc.Version)
	}
	sections := doc.sections()
	if pruning.Prune {
		d.guardsData = !pruning.DeleteData
		if err := d.prune(doc, sections); err != nil {
			return err
		}
	}
	var faults fault.Fields
	for _, info := range kinds {
		faults = append(faults, d.putAll(info.kind, sections[info.kind].specs, "")...)
	}
	return faults[:min(len(faults), maxFaults)].Err()
}

// putAll puts one list of a document, whose paths start with prefix.
func (d *Draft) putAll(kind Kind, specs []meta.Spec, prefix string) (faults fault.Fields) {
	for i, spec := range specs {
		name, path := spec.Metadata().Name, fault.Index(prefix+string(kind), i)
		previous := d.next.Lookup(kind, name)
		if previous != nil && d.paths[previous.ID] != "" {
			faults.Add(path+".name", "%q is also the name of %s", name, strings.TrimLeft(d.paths[previous.ID], "[0123456789]."))
			continue
		}
		faults.Nest(path, d.put(kind, spec, previous, path))
	}
	return faults
}

func (d *Draft) prune(doc *Document, sections map[Kind]section) (err error) {
	var (
		listed []Kind
		gone   []*Entry
	)
	inUse := map[string]bool{}
	for _, definition := range doc.Tools {
		inUse[definition.Toolbox] = true
	}
	kept, dropped := d.fateOfServersTools(sections)
	for _, entry := range d.next.entries[Tools] {
		if dropped[entry] {
			delete(d.next.entries[Tools], entry.Name())
			gone = append(gone, entry)
		} else if !sections[Tools].listed || kept[entry] {
			inUse[entry.Spec.(*tool.Definition).Toolbox] = true
		}
	}
	for kind, section := range sections {
		wanted := map[string]bool{}
		for _, spec := range section.specs {
			wanted[spec.Metadata().Name] = true
		}
		if section.listed {
			listed = append(listed, kind)
		}
		for name, entry := range d.next.entries[kind] {
			if section.listed && !wanted[name] && !kept[entry] && (kind != Toolboxes || !inUse[name]) {
				delete(d.next.entries[kind], name)
				gone = append(gone, entry)
			}
		}
	}
	// What the file lists is about to be replaced, and must name only what is left.
	for i := 0; i < len(gone) && err == nil; i++ {
		err = d.redirect(gone[i].Kind, gone[i].Name(), "", listed...)
	}
	return err
}
