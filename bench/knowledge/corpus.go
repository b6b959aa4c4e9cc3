package main

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"net/http"
	"strings"
)

const (
	vocabulary = 200_000
	// passageWords come to about 800 bytes.
	passageWords = 120
)

// writer makes words with the frequencies of natural text. None is a stop word, so the commonest
// are in nearly every passage and cost a search more than real ones do.
type writer struct{ ranks *rand.Zipf }

func newWriter(seed uint64) writer {
	return writer{rand.NewZipf(rand.New(rand.NewPCG(seed, 0)), 1.1, 2.7, vocabulary-1)}
}

func (w writer) words(count int) string {
	const consonants, vowels = "bdfgklmnprtvz", "aiou"
	var text strings.Builder
	for range count {
		for n := w.ranks.Uint64() + 52; n > 0; n /= 52 {
			text.WriteByte(consonants[n%13])
			text.WriteByte(vowels[n/13%4])
		}
		text.WriteString("k ")
	}
	return text.String()
}

// document has one passage under each heading.
func (w writer) document(passages int) string {
	var text strings.Builder
	for range passages {
		fmt.Fprintf(&text, "# %s\n%s\n", w.words(3), w.words(passageWords))
	}
	return text.String()
}

// embed plays an OpenAI-compatible server. Its vectors mean nothing, and cost as much to compare as any.
func embed(w http.ResponseWriter, r *http.Request) {
	var asked struct{ Input []string }
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	type item struct {
		Index     int   `json:"index"`
		Embedding []int `json:"embedding"`
	}
	items := make([]item, len(asked.Input))
	for i, text := range asked.Input {
		seed := fnv.New64()
		seed.Write([]byte(text))
		random := rand.New(rand.NewPCG(seed.Sum64(), 0))
		items[i] = item{i, make([]int, *dimensions)}
		for d := range items[i].Embedding {
			items[i].Embedding[d] = 2*random.IntN(10) - 9
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string][]item{"data": items})
}
