package modeltest

import (
	"errors"
	"hash/crc32"
	"math"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/toolcrib/toolcrib/internal/model"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

// MissingModel is an embedding model that every stand-in answers with a 404.
const MissingModel = "missing-model"

// Vector is the embedding of a text: its words counted into buckets, at unit length. Texts are near
// when they share words; it knows nothing of meaning.
func Vector(text string) []float32 {
	vector := make([]float32, 128)
	vector[0] = 0.01
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		vector[crc32.ChecksumIEEE([]byte(word))%128]++
	}
	var squares float64
	for _, component := range vector {
		squares += float64(component * component)
	}
	for i := range vector {
		vector[i] /= float32(math.Sqrt(squares))
	}
	return vector
}

// Embedded lists the batches of texts that were embedded.
func (s *Server) Embedded() (batches [][]string) {
	s.locked(func() { batches = slices.Clone(s.embedded) })
	return batches
}

func (x *exchange) embed(body members) error {
	if body["model"] == MissingModel || strings.Contains(x.r.URL.Path, MissingModel) {
		x.fail(Reply{Status: http.StatusNotFound, Error: "The model does not exist."})
		return nil
	}
	var texts []string
	most := 2048
	if x.providerType == model.Gemini {
		most = 100
		for _, request := range objects(body["requests"]) {
			for _, part := range objects(object(request["content"])["parts"]) {
				texts = append(texts, text(part["text"]))
			}
		}
	} else if err := jsonvalue.Load(jsonvalue.Encode(body["input"]), &texts); err != nil {
		return err
	}
	if len(texts) == 0 || len(texts) > most || slices.ContainsFunc(texts, func(t string) bool { return t == "" || len(t) > 4*8192 }) {
		return errors.New("there are no inputs or too many, or one is empty or too long")
	}
	x.locked(func() { x.embedded = append(x.embedded, texts) })
	items := make([]members, len(texts))
	if x.providerType == model.Gemini {
		for i, t := range texts {
			items[i] = members{"values": Vector(t)}
		}
		x.respond(http.StatusOK, members{"embeddings": items})
		return nil
	}
	for i, t := range texts {
		items[len(texts)-1-i] = members{"object": "embedding", "index": i, "embedding": Vector(t)}
	}
	x.respond(http.StatusOK, members{"object": "list", "data": items})
	return nil
}
