package records

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/toolcrib/toolcrib/internal/catalog"
	"github.com/toolcrib/toolcrib/internal/control/redact"
	"github.com/toolcrib/toolcrib/internal/util/fault"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/keyname"
	"github.com/toolcrib/toolcrib/internal/util/meta"
)

// TestFrom makes a test that expects of a call what the present rules make of it. It keeps only
// what those rules can read, and gives people stand-ins for their data.
func (s *Service) TestFrom(organisation, callID string) (*catalog.Test, error) {
	snapshot, err := s.catalog.Snapshot(organisation)
	if err != nil {
		return nil, err
	}
	row, err := s.store.Call(organisation, callID)
	if err == nil {
		row.Evidence, err = s.store.Evidence(organisation, callID)
	}
	if err != nil {
		return nil, err
	}
	p, err := s.pastOf(row)
	if err != nil {
		return nil, err
	}
	attachment := p.attachment(snapshot)
	if p.decided() == "" || attachment == nil || attachment.Unusable != "" {
		return nil, fault.Conflict.New("this call did not reach the rules of a tool that its agent still has, so there is no decision to test")
	}
	now := p.replay(snapshot)
	if now.After == "" {
		return nil, fault.Conflict.New("no test can be made of this call: %s", now.Why)
	}
	// A rule may need a value as it was, so what is only named like personal data is spared if it must be.
	for _, byName := range []bool{true, false} {
		test, err := p.test(snapshot, attachment, &disguise{byName: byName, standIns: map[string]string{p.User: "user_1", "": ""}})
		if err != nil {
			return nil, err
		}
		if test.Expect, test.Rules = now.After, append([]string{}, now.Rules...); snapshot.RunTest(test).Passed {
			return test, nil
		}
	}
	return nil, fault.Conflict.New(
		"this call's decision depends on personal data or a secret, which a test must not keep; write the test by hand")
}

var words = regexp.MustCompile(`[\pL\pN_$-]+`)

func (p *past) test(snapshot *catalog.Snapshot, attachment *catalog.Attachment, d *disguise) (*catalog.Test, error) {
	situation, err := p.situation(snapshot)
	if err != nil {
		return nil, err
	}
	d.mention(attachment)
	for _, read := range p.evidence.Reads {
		if entry := snapshot.ByRef(catalog.Tools, read.Tool); entry != nil {
			d.mention(catalog.Attach(entry.Tool(), catalog.AttachmentSpec{}))
		}
	}
	for name := range attachment.Bound {
		delete(situation.Args, name)
	}
	test := &catalog.Test{
		Meta:  meta.Meta{Name: fmt.Sprintf("%.50s_%s", attachment.Name, p.ID[len(p.ID)-6:])},
		Agent: situation.Agent, Tool: attachment.Name, Channel: p.Channel, Now: situation.Now.Truncate(time.Second),
		User: catalog.TestUser{ID: d.standIns[p.User]}, Arguments: jsonvalue.Encode(d.value("", situation.Args, false)),
	}
	if claims := d.raw(p.evidence.Claims, true); string(claims) != "{}" {
		test.User.Claims = claims
	}
	if seen := situation.Seen; len(seen.Calls)+len(seen.Labels) > 0 {
		test.Conversation = &catalog.TestConversation{
			Calls: seen.Calls, Labels: slices.Sorted(maps.Keys(seen.Labels)), NewAddress: situation.NewAddress,
		}
	}
	for _, read := range p.evidence.Reads {
		if entry := snapshot.ByRef(catalog.Tools, read.Tool); entry != nil {
			test.Reads = append(test.Reads, catalog.TestRead{
				Tool: entry.Name(), Arguments: d.raw(read.Arguments, false), Result: d.raw(read.Result, true),
			})
		}
	}
	return test, nil
}

// disguise gives each personal value one stand-in, so that values that were equal still are.
type disguise struct {
	byName    bool
	standIns  map[string]string
	mentioned []string
}

func (d *disguise) mention(attachment *catalog.Attachment) {
	for _, claim := range attachment.Claims {
		d.mentioned = append(append(d.mentioned, claim), strings.Split(claim, ".")...)
	}
	for _, policy := range attachment.Policies {
		for _, e := range policy.Expressions {
			d.mentioned = append(d.mentioned, words.FindAllString(e.Source(), -1)...)
		}
	}
}

func (d *disguise) raw(written jsonvalue.Raw, trim bool) jsonvalue.Raw {
	value, err := jsonvalue.Parse(written)
	if err != nil {
		return nil
	}
	return jsonvalue.Encode(d.value("", value, trim))
}

// value with trim drops the members that no expression names.
func (d *disguise) value(key string, value jsonvalue.Value, trim bool) jsonvalue.Value {
	switch v := value.(type) {
	case jsonvalue.Object:
		members := jsonvalue.Object{}
		for _, name := range slices.Sorted(maps.Keys(v)) {
			if !trim || slices.Contains(d.mentioned, name) || d.standIns[name] != "" {
				members[d.text("", name)] = d.value(name, v[name], trim)
			}
		}
		return members
	case jsonvalue.Array:
		items := make(jsonvalue.Array, len(v))
		for i, item := range v {
			items[i] = d.value(key, item, trim)
		}
		return items
	case string:
		return d.text(key, v)
	}
	return value
}

func (d *disguise) text(key, text string) string {
	if standIn, known := d.standIns[text]; known {
		return standIn
	}
	name, redacted := keyname.Of(key), redact.Personal(text)
	switch n := len(d.standIns) - 1; {
	case redacted == "[email]":
		d.standIns[text] = fmt.Sprintf("person%d@example.com", n)
	case redacted != text:
		d.standIns[text] = fmt.Sprint(redacted, " ", n)
	case keyname.IsCredential(key),
		d.byName && name.EndsWith("name", "address", "street", "city", "zip", "postcode", "dob", "birth", "passport"):
		d.standIns[text] = fmt.Sprint(key, " ", n)
	default:
		return text
	}
	return d.standIns[text]
}
