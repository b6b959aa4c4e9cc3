package extract_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/toolcrib/toolcrib/internal/util/extract"
)

func TestPassagesLoseNoText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"word", " ", ". ", "\n", "\n\n", "。", strings.Repeat("漢", 150), strings.Repeat("long ", 90)})
	bare := func(text string) string { return strings.Join(strings.Fields(text), "") }
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 20, 100).Draw(t, "pieces"), "")
		var joined strings.Builder
		for _, p := range extract.Passages([]extract.Section{{Heading: "H", Page: 2, Text: text}}) {
			if p.Text == "" || len(p.Text) > extract.PassageSize || !utf8.ValidString(p.Text) || p.Heading != "H" || p.Page != 2 {
				t.Fatalf("bad passage %+v", p)
			}
			joined.WriteString(p.Text)
		}
		if bare(joined.String()) != bare(text) {
			t.Fatal("the passages do not add up to the text")
		}
	})
}

func TestPassagesKeepParagraphsWholeAndRepeatATablesHead(t *testing.T) {
	paragraph := strings.Repeat("A sentence. ", 60) + "End."
	const head = "| Part | Years |\n|---|---|\n"
	passages := extract.Passages([]extract.Section{
		{Text: paragraph + "\n\n" + paragraph}, {Text: head + strings.Repeat("| Burrs | 5 |\n", 200)},
	})
	if len(passages) != 5 || passages[0].Text != paragraph || passages[1].Text != paragraph {
		t.Fatalf("got %+v", passages)
	}
	for _, p := range passages[2:] {
		if !strings.HasPrefix(p.Text, head+"| Burrs") {
			t.Errorf("no head on %.60q", p.Text)
		}
	}
}
