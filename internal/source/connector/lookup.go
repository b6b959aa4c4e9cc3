package connector

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/toolcrib/toolcrib/internal/control/output"
	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Lookup is a read that offers the values of an input. Its request takes the input `cursor`.
type Lookup struct {
	HTTP        tool.HTTP     `json:"http"`
	InputSchema jsonvalue.Raw `json:"input_schema,omitempty"`
	Needs       []string      `json:"needs,omitempty" doc:"The other inputs that must be chosen first."`
	// Items is the path of the list in the reply, and Value and Label are paths in each item.
	Items string `json:"items,omitzero"`
	Value string `json:"value"`
	Label string `json:"label"`
	// The next cursor is in the reply at Next or, if Paging is set, follows from a full page of PageSize.
	Next     string `json:"next,omitzero"`
	Paging   string `json:"paging,omitzero" enum:"page,offset,last_value"`
	PageSize int    `json:"page_size,omitzero"`
}

// Option is one value to choose.
type Option struct {
	Value jsonvalue.Raw `json:"value"`
	Label string        `json:"label"`
}

// LookupTool returns a lookup and the tool that fetches its options.
func (c *Connector) LookupTool(name, baseURL string, auth tool.Auth) (Lookup, *tool.Definition, error) {
	if _, err := pick(slices.Sorted(maps.Keys(c.Lookups)), func(name string) string { return name }, name); err != nil {
		return Lookup{}, nil, fault.NotFound.New("the lookup %v", err)
	}
	lookup := c.Lookups[name]
	request, err := c.request(lookup.HTTP, baseURL)
	// Only what the options need is kept, as the call is recorded like any other.
	fields := []string{fault.Join(lookup.Items, lookup.Value), fault.Join(lookup.Items, lookup.Label)}
	if lookup.Next != "" {
		fields = append(fields, lookup.Next)
	}
	return lookup, &tool.Definition{
		Meta: meta.Meta{Name: c.Name + "_lookup_" + name}, HTTP: request, ReadOnly: true, Auth: auth, InputSchema: lookup.InputSchema,
		Output: tool.Output{ErrorWhen: c.ErrorWhen, Fields: slices.Compact(fields), MaxCharacters: 1_000_000},
	}, fault.Under("base_url", err)
}

// Read takes the options from the reply to a cursor, and the cursor of the next page if there may be one.
func (l Lookup) Read(reply []byte, cursor string) (options []Option, next string, err error) {
	reply, _, _ = bytes.Cut(reply, []byte("\n")) // notes follow the JSON
	whole, err := jsonvalue.Parse(reply)
	if err != nil {
		return nil, "", err
	}
	items, _ := at(whole, l.Items).(jsonvalue.Array)
	last := ""
	for _, item := range items {
		if value := at(item, l.Value); value != nil {
			last = text(value)
			if option := jsonvalue.Encode(value); !slices.ContainsFunc(options, func(o Option) bool { return bytes.Equal(o.Value, option) }) {
				options = append(options, Option{option, cmp.Or(text(at(item, l.Label)), last)})
			}
		}
	}
	position, _ := strconv.Atoi(cursor)
	switch {
	case l.Next != "":
		next = text(at(whole, l.Next))
	case len(items) < l.PageSize:
	case l.Paging == "page":
		next = strconv.Itoa(max(position, 1) + 1)
	case l.Paging == "offset":
		next = strconv.Itoa(position + len(items))
	case l.Paging == "last_value":
		next = last
	}
	return options, next, nil
}

// at follows a dotted path, through the first item of any list on the way.
func at(value jsonvalue.Value, path string) jsonvalue.Value {
	if path == "" {
		return value
	}
	if list, ok := value.(jsonvalue.Array); ok && len(list) > 0 {
		value = list[0]
	}
	members, _ := value.(jsonvalue.Object)
	key, rest, _ := strings.Cut(path, ".")
	for name, member := range members {
		if name == key || key == output.AnyKey {
			if found := at(member, rest); found != nil {
				return found
			}
		}
	}
	return nil
}

func text(value jsonvalue.Value) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

// Arguments are the inputs that the lookup needs of those chosen so far, and the cursor.
func (l Lookup) Arguments(chosen jsonvalue.Raw, cursor string) (jsonvalue.Raw, error) {
	arguments, err := jsonvalue.ParseObject(chosen)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(arguments, func(name string, _ jsonvalue.Value) bool { return !slices.Contains(l.Needs, name) })
	if cursor != "" {
		arguments["cursor"] = cursor
	}
	return jsonvalue.Encode(arguments), nil
}
