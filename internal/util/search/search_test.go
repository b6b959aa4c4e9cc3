package search_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
	"github.com/toolcrib/toolcrib/internal/util/search"
)

func indexOf(documents ...search.Document) *search.Index {
	var index search.Index
	for _, document := range documents {
		index.Put(document)
	}
	return &index
}

func ids(hits []search.Hit) string {
	var all []string
	for _, hit := range hits {
		all = append(all, hit.ID)
	}
	return strings.Join(all, " ")
}

func TestKeywords(t *testing.T) {
	index := indexOf(
		search.Tool("refund_order", "Refunds an order.", nil, []string{"I want my money back"}),
		search.Tool("order", "Places one.", nil, nil),
		search.Tool("getHTTPStatus", "Checks a GitHub page.", nil, nil),
		search.Tool("do_it", "", nil, nil),
		search.Tool("dailyweather", "", nil, nil),
		search.Tool("ship", "", jsonvalue.Raw(`{"properties":{"to":{"properties":{"postcode":{"description":"Where the parcel goes"}}}}}`), nil),
		search.Tool("zh", "查询订单状态", nil, nil), search.Tool("ja", "メールを送ります", nil, nil), search.Tool("th", "ตรวจสอบสภาพอากาศ", nil, nil),
		search.Tool("ru", "Отмена подписки", nil, nil), search.Tool("fr",
			"Réserver un café", nil, nil), search.Tool("hi", "मौसम की जानकारी", nil, nil),
	)
	for text, want := range map[string]string{
		"refunding my orders": "refund_order order", "money back": "refund_order", "order": "order refund_order",
		"http status": "getHTTPStatus", "github": "getHTTPStatus", " DO_IT ": "do_it",
		"weather": "dailyweather", "parcel": "ship", "postcodes": "ship",
		"我的订单在哪": "zh", "ﾒｰﾙ": "ja", "อากาศวันนี้": "th", "ПОДПИСКУ": "ru", "cafe": "fr", "cafe\u0301": "fr", "मौसम": "hi",
		"submarine": "", "what is the": "", "": "", "\xff": "",
	} {
		if got := ids(index.Search(search.Query{Text: text, Mode: search.Hybrid, Limit: 5})); got != want {
			t.Errorf("%q found %q, want %q", text, got, want)
		}
	}
}

func TestFilterComesBeforeTheLimitAndTiesGoByID(t *testing.T) {
	var index search.Index
	for i := 999; i >= 0; i-- {
		index.Put(search.Document{ID: fmt.Sprintf("%03d", i), Name: "same", Vector: []float32{1, 1}})
	}
	for _, mode := range []search.Mode{search.Keyword, search.Vector, search.Hybrid} {
		hits := index.Search(search.Query{
			Text: "same", Vector: []float32{1, 1}, Mode: mode, Limit: 2, Filter: func(id string) bool { return id > "500" },
		})
		if got := ids(hits); got != "501 502" {
			t.Errorf("%s found %q", mode, got)
		}
	}
}

func TestModes(t *testing.T) {
	index := indexOf(
		search.Document{ID: "words", Text: "red apple", Vector: []float32{-1, 0}},
		search.Document{ID: "near", Text: "fruit", Vector: []float32{5, 0}},
		search.Document{ID: "both", Text: "apple", Vector: []float32{1, 1}},
		search.Document{ID: "other-model", Vector: []float32{1, 0, 0}},
	)
	query := search.Query{Text: "red apple", Vector: []float32{1, 0}, Limit: 5}
	for mode, want := range map[search.Mode]string{
		search.Keyword: "words both", search.Vector: "near both", search.Hybrid: "both near words",
	} {
		if query.Mode = mode; ids(index.Search(query)) != want {
			t.Errorf("%s found %v, want %s", mode, index.Search(query), want)
		}
	}
	if query.Mode, query.MinSimilarity = search.Vector, 0.9; ids(index.Search(query)) != "near" {
		t.Errorf("found %v", index.Search(query))
	}
}

func randomVector(random *rand.Rand, size int) []float32 {
	vector := make([]float32, size)
	for i := range vector {
		vector[i] = float32(random.NormFloat64())
	}
	return vector
}

func TestANoisyVectorIsFoundAmongMany(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var index search.Index
	vectors := make([][]float32, 10_000)
	for i := range vectors {
		vectors[i] = randomVector(random, 128)
		index.Put(search.Document{ID: fmt.Sprint(i), Vector: vectors[i]})
	}
	for i := 0; i < len(vectors); i += 500 {
		noisy := randomVector(random, 128)
		for j := range noisy {
			noisy[j] += vectors[i][j]
		}
		if got := ids(index.Search(search.Query{Vector: noisy, Mode: search.Vector, Limit: 1})); got != fmt.Sprint(i) {
			t.Errorf("found %s, want %d", got, i)
		}
	}
}

func TestChangesEqualAFreshIndex(t *testing.T) {
	text := rapid.StringMatching(`((order|refund|parcel|weather|invoice)\.? ){0,5}`)
	rapid.Check(t, func(t *rapid.T) {
		var index search.Index
		documents := map[string]search.Document{}
		for range rapid.IntRange(0, 30).Draw(t, "changes") {
			id := rapid.StringMatching(`[a-f]`).Draw(t, "id")
			if rapid.Bool().Draw(t, "put") {
				documents[id] = search.Tool(id, text.Draw(t, "text"), nil, rapid.SliceOfN(text, 0, 3).Draw(t, "examples"))
				index.Put(documents[id])
			} else {
				delete(documents, id)
				index.Delete(id)
			}
		}
		var fresh search.Index
		for _, document := range documents {
			fresh.Put(document)
		}
		query := search.Query{Text: text.Draw(t, "query"), Limit: 4}
		if got, want := index.Search(query), fresh.Search(query); !slices.Equal(got, want) || index.Len() != len(documents) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestSearchesRunBesideChanges(t *testing.T) {
	index := indexOf(search.Tool("refund", "order", nil, nil))
	var group sync.WaitGroup
	for worker := range 4 {
		group.Go(func() {
			for range 200 {
				index.Put(search.Tool(fmt.Sprint(worker), "order", nil, nil))
				if got := ids(index.Search(search.Query{Text: "refund order", Limit: 1})); got != "refund" {
					t.Errorf("found %q", got)
				}
				index.Delete(fmt.Sprint(worker))
			}
		})
	}
	group.Wait()
}

// BenchmarkPassages searches 100,000 generated passages of 80 words, each with 768 dimensions.
func BenchmarkPassages(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	frequency := rand.NewZipf(random, 1.1, 10, 50_000)
	words := func(count int) string {
		var text []byte
		for range count {
			for n := frequency.Uint64()*7919 + 500_000; n > 0; n /= 26 {
				text = append(text, byte('a'+n%26))
			}
			text = append(text, ' ')
		}
		return string(text)
	}
	var index search.Index
	for i := range 100_000 {
		index.Put(search.Document{ID: fmt.Sprint(i), Text: words(80), Vector: randomVector(random, 768)})
	}
	for _, mode := range []search.Mode{search.Keyword, search.Vector, search.Hybrid} {
		b.Run(string(mode), func(b *testing.B) {
			for b.Loop() {
				index.Search(search.Query{Text: words(10), Vector: randomVector(random, 768), Mode: mode, Limit: 10})
			}
		})
	}
}
