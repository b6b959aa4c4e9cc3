package shopify

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/toolcrib/toolcrib/internal/store/storetest"
)

func TestEachDocumentFitsShopifysSchema(t *testing.T) {
	web, _ := filepath.Abs("../../../web")
	packs, _ := filepath.Glob(web + "/node_modules/shopify-dev-mcp-*.tgz")
	if _, err := exec.LookPath("node"); err != nil || len(packs) == 0 {
		storetest.Missing(t, "this needs Node and Shopify's schema; run npm ci && npm run shopify-schema in web/")
	}
	schema, err := exec.Command("tar", "-xzOf", packs[0], "package/dist/data/admin_"+apiVersion+".json.gz").Output()
	if err != nil {
		t.Fatalf("%s has no schema of %s: %v", packs[0], apiVersion, err)
	}
	wrong := filepath.Join(t.TempDir(), "wrong.graphql")
	if err := os.WriteFile(wrong, []byte("{ shop { noSuchField } }"), 0o600); err != nil {
		t.Fatal(err)
	}
	node := exec.Command("node", "testdata/validate.cjs", web+"/package.json", wrong)
	for name := range actions {
		node.Args = append(node.Args, string(name)+".graphql")
	}
	node.Stdin = bytes.NewReader(schema)
	mistakes, err := node.CombinedOutput()
	if err != nil || !strings.HasPrefix(string(mistakes), wrong) || bytes.Count(mistakes, []byte("\n")) != 1 {
		t.Fatalf("want only the planted mistake, got %v:\n%s", err, mistakes)
	}
}
