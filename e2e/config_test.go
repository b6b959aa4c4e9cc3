package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/examples/shop"
)

const twoTools = `
tools:
  - name: first
    description: The first.
    http: {url: "http://127.0.0.1:9/first"}
    auth: {type: bearer, token: a-secret-token}
  - name: second
    description: The second.
    http: {url: "http://127.0.0.1:9/second"}
`

func TestAConfigErrorHasItsPlaceAndAppliesNothing(t *testing.T) {
	t.Parallel()
	s := serve(t)
	for tail, want := range map[string]string{
		"    controls:\n      timout: 5s":     `toolcrib.yaml:11: tools[1].controls.timout: unknown key; did you mean "timeout"?`,
		"    toolbox: ${UNSET}":               "toolcrib.yaml:10: tools[1].toolbox: the environment variable UNSET is not set",
		"    description: Again.":             "toolcrib.yaml:10: tools[1].description:",
		"agents:\n- {name: a, tools: [frst]}": `toolcrib.yaml:11: agents[0].tools[0]:`,
	} {
		s.apply(twoTools+tail).exits(1, want)
		launch(t, nil, binary, "serve", "--listen", "127.0.0.1:0", "--allow-address",
			"127.0.0.1", "--config", write(t, twoTools+tail)).exits(1, want)
	}
	s.run("apply", "-").enter(twoTools+"    safty: safe_read").exits(1, "stdin:10: tools[1].safty")
	lacks(t, s.run("export").exits(0), "first")
}

func TestExportThenApplyChangesNothing(t *testing.T) {
	t.Parallel()
	s := serve(t)
	env := append(s.env(), "SHOP_URL=http://127.0.0.1:9", "SHOP_TOKEN=a-secret-token")
	for _, want := range []string{"+ tools/refund_order", "No changes."} {
		launch(t, env, binary, "apply", write(t, string(shop.Config))).exits(0, want)
	}
	s.apply(`toolboxes: [{name: odd, description: "$${HOME} no 007"}]`).exits(0)
	for _, format := range []string{"yaml", "json"} {
		exported := s.run("export", "--format", format).exits(0, "refund_order", "$${HOME}")
		lacks(t, exported, "a-secret-token")
		s.run("apply", "-", "--prune").enter(exported).exits(0, "No changes.")
	}
}

func TestDryRunAndPrune(t *testing.T) {
	t.Parallel()
	s := serve(t)
	s.apply(twoTools).exits(0, "2 created")
	before := s.run("export").exits(0)
	onlyFirst, _, _ := strings.Cut(strings.NewReplacer("The first.", "Reworded.", "a-secret", "another-secret").
		Replace(twoTools), "  - name: second")

	lacks(t, s.apply(onlyFirst, "--dry-run", "--prune").exits(0,
		"~ tools/first", `description: "The first." -> "Reworded."`, "auth.token", "- tools/second", "1 to update, 1 to delete"), "secret-token")
	if after := s.run("export").exits(0); after != before {
		t.Errorf("a dry run changed the objects to:\n%s", after)
	}
	s.apply(onlyFirst).exits(0, "1 updated, 0 deleted")
	s.run("apply", "-", "--prune").exits(1, "stdin:1:")
	s.apply(onlyFirst, "--prune").exits(0, "0 updated, 1 deleted")
	lacks(t, s.run("export").exits(0, "Reworded."), "second")
}

func TestFiveThousandToolsApply(t *testing.T) {
	t.Parallel()
	var config strings.Builder
	config.WriteString("agents: [{name: clerk, tools: [{toolbox: all}]}]\ntools:\n")
	for i := range 5000 {
		fmt.Fprintf(&config,
			"  - {name: tool_%d, description: Reads record %[1]d., toolbox: all, http: {url: 'http://127.0.0.1:9/%[1]d/{id}'}}\n", i)
	}
	s := serve(t)
	s.apply(config.String()).exits(0, "5002 created")
	s.apply(config.String()).exits(0, "No changes.")
	s.run("tools", "clerk").exits(0, "Reads record 4999.")
}
