package behaviour_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/catalog/configfile"
	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

// backdrop holds the objects that examples name without defining them.
const backdrop = `
providers: [{name: local, type: openai_compatible, base_url: "${API}"}]
tools:
  - {name: search_products, http: {url: "${API}"}}
  - {name: search_help, http: {url: "${API}"}}
  - {name: get_order, toolbox: orders, http: {url: "${API}"}}
  - {name: refund_order, toolbox: orders, http: {url: "${API}/{amount}/{reason}"}}
  - {name: list_staff, toolbox: hr, http: {url: "${API}"}}
  - {name: add_to_cart, event: {name: add_to_cart}}
agents: [{name: support}]`

var (
	yamlBlock = regexp.MustCompile("(?ms)^ *```yaml\n(.*?)^ *```")
	firstKey  = regexp.MustCompile(`(?m)^(-|\w+)`)
)

// wholeFile puts an example that shows a part of an object into a config file.
func wholeFile(example string) string {
	indented := "\n    " + strings.ReplaceAll(example, "\n", "\n    ")
	switch firstKey.FindString(example) {
	case "-":
		return "tools:" + indented
	case "http":
		return "tools:\n  - name: example" + indented
	case "auth", "controls", "output", "widget":
		return "tools:\n  - name: example\n    http: {method: POST, url: 'https://example.com/{amount}'}" + indented
	case "steps":
		return "workflows:\n  - name: example\n    input_schema: {type: object, properties: {reason: {type: string}}}" +
			strings.Replace(indented, "steps:", "steps:\n      - {name: order, tool: get_order}", 1)
	}
	return example
}

// onlyForOperators is the refusal of a program that has passed the other checks.
func onlyForOperators(r reply) bool {
	return r.text("errors.*.field") == "mcp_servers[0].command" && strings.Contains(r.body, "serve --config")
}

func docPages(t *testing.T) map[string]string {
	t.Helper()
	reference, _ := filepath.Glob("../../docs/*.md")
	guides, _ := filepath.Glob("../../docs/*/*.md")
	pages := map[string]string{}
	for _, path := range slices.Concat([]string{"../../README.md", "../../CONTRIBUTING.md", "../../bench/README.md"}, reference, guides) {
		text, err := os.ReadFile(path)
		equal(t, err, nil)
		pages[path] = string(text)
	}
	return pages
}

// It is not parallel, as it takes the resolver away: saving looks each host up.
func TestTheDocsConfigExamplesApply(t *testing.T) {
	resolver := net.DefaultResolver
	t.Cleanup(func() { net.DefaultResolver = resolver })
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return nil, errors.ErrUnsupported
	}}
	c := start(t, storetest.SQLite(t), backdrop, "localhost", "127.0.0.1")
	variable := func(name string) (string, bool) {
		if strings.HasSuffix(name, "_URL") {
			return "https://example.com", true
		}
		return "whsec_" + strings.Repeat("abcd", 8), true
	}
	checked := 0
	for path, page := range docPages(t) {
		for _, at := range yamlBlock.FindAllStringSubmatchIndex(page, -1) {
			checked++
			place := fmt.Sprintf("%s:%d", strings.TrimPrefix(path, "../../"), 1+strings.Count(page[:at[0]], "\n"))
			file, err := configfile.Read("example", []byte(wholeFile(page[at[2]:at[3]])), variable)
			if strings.HasSuffix(page[:at[0]], "`tests.yaml`:\n\n") {
				continue // it needs the guide's other file, with which e2e runs it
			} else if err != nil {
				t.Errorf("%s: %v", place, err)
			} else if got := c.post("/api/v1/apply?dry_run=true", string(file.JSON())); got.status != 200 && !onlyForOperators(got) {
				t.Errorf("%s: %s", place, got.body)
			}
		}
	}
	if checked < 20 {
		t.Errorf("only %d examples were found", checked)
	}
}

var (
	localLink = regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
	headline  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug = regexp.MustCompile(`[^\w-]`)
)

func TestTheDocsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	pages := docPages(t)
	for path, page := range pages {
		if name := strings.TrimPrefix(path, "../../"); name != "README.md" && !strings.Contains(pages["../../README.md"], "("+name+")") {
			t.Errorf("the README does not link %s", name)
		}
		for _, link := range localLink.FindAllStringSubmatch(page, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			anchors := []string{""}
			for _, title := range headline.FindAllStringSubmatch(pages[target], -1) {
				anchors = append(anchors, notInSlug.ReplaceAllString(strings.ReplaceAll(strings.ToLower(title[1]), " ", "-"), ""))
			}
			if _, err := os.Stat(target); err != nil || !slices.Contains(anchors, link[2]) {
				t.Errorf("%s: %s leads nowhere", path, link[0][1:])
			}
		}
	}
}
