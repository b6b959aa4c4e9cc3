package selection_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/toolcrib/toolcrib/bench/selection"
)

func TestAQueryIsNeverItsOwnExample(t *testing.T) {
	folder := t.TempDir()
	if err := os.CopyFS(folder, fstest.MapFS{
		"shop/tools.jsonl": {Data: []byte(`{"name":"refund"}` + "\n" + `{"name":"track"}`)},
		"shop/queries.jsonl": {Data: []byte(`{"query":"refund it","relevant":["refund"]}
{"query":"money back","relevant":["refund"]}
{"query":"my money","relevant":["refund"]}
{"query":"lost parcel","relevant":["track"]}`)},
	}); err != nil {
		t.Fatal(err)
	}
	alike := func(_ context.Context, texts []string) (vectors [][]float32, _ error) {
		for range texts {
			vectors = append(vectors, []float32{1})
		}
		return vectors, nil
	}
	var report strings.Builder
	if err := selection.Run(t.Context(), &report, folder, alike); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"shop 2 4 keyword 25.0 50.0 0.0 75.0", "shop 2 4 vector 100.0 100.0 100.0 100.0", "p50"} {
		if !strings.Contains(strings.Join(strings.Fields(report.String()), " "), want) {
			t.Errorf("%s\nlacks %q", &report, want)
		}
	}
	if selection.Run(t.Context(), &report, t.TempDir(), nil) == nil {
		t.Error("an empty folder was accepted")
	}
}
