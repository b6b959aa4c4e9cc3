package catalog

import (
	"time"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// Test is a call, the records that its facts read, and the decision that it must get.
type Test struct {
	meta.Meta
	Description  string            `json:"description,omitzero"`
	Agent        string            `json:"agent,omitzero" doc:"Without one, the tool is tested by itself."`
	Tool         string            `json:"tool"`
	User         TestUser          `json:"user,omitzero"`
	Arguments    jsonvalue.Raw     `json:"arguments,omitzero"`
	Now          time.Time         `json:"now,omitzero" doc:"The time of running the test unless set."`
	Channel      tool.Channel      `json:"channel,omitzero" enum:"rest,mcp,run,widget,test" doc:"rest unless set."`
	Conversation *TestConversation `json:"conversation,omitzero"`
	Reads        []TestRead        `json:"reads,omitempty" doc:"A read that is not here fails the test."`
	Expect       tool.Effect       `json:"expect" enum:"allow,user_approval,staff_approval,deny"`
	Rules        []string          `json:"rules,omitzero" doc:"If set, exactly these rules must match."`
}

// TestUser is whom a test's call is for.
type TestUser struct {
	ID     string        `json:"id"`
	Claims jsonvalue.Raw `json:"claims,omitempty"`
}

// TestConversation is what the conversation has seen before a test's call.
type TestConversation struct {
	Calls      map[string]int `json:"calls,omitempty"`
	Labels     []string       `json:"labels,omitempty"`
	NewAddress bool           `json:"new_address,omitzero" doc:"The call fetches an address that no message or result held."`
}

// TestRead is what a tool answers to some arguments.
type TestRead struct {
	Tool      string        `json:"tool"`
	Arguments jsonvalue.Raw `json:"arguments,omitzero"`
	Result    jsonvalue.Raw `json:"result"`
}

const maxTestReads = 500

// Check implements [meta.Spec].
func (t *Test) Check() error {
	var faults fault.Fields
	faults.Nest("name", meta.CheckName(t.Name))
	if t.Tool == "" {
		faults.Add("tool", "is required")
	}
	if t.Expect == "" {
		faults.Add("expect", "is required: allow, user_approval, staff_approval or deny")
	}
	faults.Nest("expect", fault.OneOf(t.Expect, tool.Allow, tool.UserApproval, tool.StaffApproval, tool.Deny))
	faults.Nest("channel", fault.OneOf(t.Channel, tool.ChannelREST, tool.ChannelMCP, tool.ChannelRun, tool.ChannelWidget, tool.ChannelTest))
	_, err := tool.User{ID: t.User.ID, Claims: t.User.Claims}.Auth()
	faults.Nest("user", err)
	_, err = jsonvalue.ParseObject(t.Arguments)
	faults.Nest("arguments", err)
	if len(t.Reads) > maxTestReads {
		return fault.At("reads", "has more than the limit of %d entries", maxTestReads)
	}
	seen := map[string]bool{}
	for i, read := range t.Reads {
		path := fault.Index("reads", i)
		arguments, err := jsonvalue.ParseObject(read.Arguments)
		faults.Nest(path+".arguments", err)
		switch key := describeRead(read.Tool, arguments); {
		case read.Tool == "" || read.Result == nil:
			faults.Add(path, "needs a tool and a result")
		case seen[key]:
			faults.Add(path, "an earlier read has the same tool and arguments")
		default:
			seen[key] = true
		}
	}
	return faults.Err()
}

func describeRead(toolName string, arguments jsonvalue.Object) string {
	return toolName + " " + string(jsonvalue.Encode(arguments))
}

func (t *Test) references() []meta.Reference {
	references := []meta.Reference{required(Agents, "agent", &t.Agent)}
	if !tool.IsReserved(t.Tool) {
		references = append(references, required(Tools, "tool", &t.Tool))
	}
	for i := range t.Reads {
		references = append(references, required(Tools, fault.Index("reads", i)+".tool", &t.Reads[i].Tool))
	}
	return references
}

// renameCounted follows a tool's rename where its name is a key.
func (t *Test) renameCounted(from, to string) (changed bool) {
	if t.Conversation == nil {
		return false
	}
	count, counted := t.Conversation.Calls[from]
	if counted {
		delete(t.Conversation.Calls, from)
		t.Conversation.Calls[to] = count
	}
	return counted
}
