package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/toolcrib/toolcrib/internal/front/rest"
	"github.com/toolcrib/toolcrib/internal/store"
	"github.com/toolcrib/toolcrib/internal/tooltype/retriever"
	"github.com/toolcrib/toolcrib/internal/util/jsonvalue"
)

type squadFile struct {
	Data []struct {
		Title      string `json:"title"`
		Paragraphs []struct {
			Context   string `json:"context"`
			Questions []struct {
				Text    string `json:"question"`
				Answers []struct {
					Start int `json:"answer_start"`
				} `json:"answers"`
			} `json:"qas"`
		} `json:"paragraphs"`
	} `json:"data"`
}

// question is answered by a passage that has the text before or after the start of its answer, as passages end anywhere.
type question struct{ text, before, after string }

func squeeze(text string) string { return strings.Join(strings.Fields(text), " ") }

func (b *bench) addArticles() (questions []question, err error) {
	var file squadFile
	data, err := os.ReadFile(*squad)
	if err == nil {
		err = jsonvalue.Load(data, &file)
	}
	if err != nil {
		return nil, err
	}
	for _, article := range file.Data[:min(len(file.Data), *articles)] {
		var paragraphs []string
		for _, paragraph := range article.Paragraphs {
			paragraphs = append(paragraphs, paragraph.Context)
			for _, asked := range paragraph.Questions {
				const span = 40
				letters, start := []rune(paragraph.Context), asked.Answers[0].Start
				from, to := max(start+1-span, 0), max(min(start, len(letters)-span), 0)
				questions = append(questions, question{asked.Text, squeeze(fmt.Sprintf("%.*s", span, string(letters[from:]))),
					squeeze(fmt.Sprintf("%.*s", span, string(letters[to:])))})
			}
		}
		document := jsonvalue.Encode(rest.NewDocument{Name: article.Title, Text: strings.Join(paragraphs, "\n\n")})
		if err := ask(b, "/knowledge_bases/large/documents", document, new(store.KnowledgeDocument)); err != nil {
			return nil, err
		}
	}
	return questions, nil
}

func (b *bench) relevance() error {
	questions, err := b.addArticles()
	if err == nil {
		err = b.recall("keyword", questions)
	}
	if err != nil || *embeddingsURL == "" {
		return err
	}
	if err := b.embedWith(*embeddingsURL); err != nil {
		return err
	}
	return b.recall("hybrid", questions)
}

func (b *bench) recall(mode string, questions []question) error {
	var first, amongFive float64
	for _, q := range questions {
		var found retriever.Found
		if err := ask(b, "/knowledge_bases/large/search", jsonvalue.Encode(map[string]string{"query": q.text}), &found); err != nil {
			return err
		} else if found.Warning != "" {
			return fmt.Errorf("%q: %s", q.text, found.Warning)
		}
		place := slices.IndexFunc(found.Passages, func(p retriever.Passage) bool {
			return strings.Contains(squeeze(p.Text), q.before) || strings.Contains(squeeze(p.Text), q.after)
		})
		if place == 0 {
			first++
		}
		if place >= 0 && place < 5 {
			amongFive++
		}
	}
	all := float64(len(questions))
	fmt.Printf("%s: of %.0f questions, %.1f%% are answered by the first passage, and %.1f%% by one of five\n",
		mode, all, 100*first/all, 100*amongFive/all)
	return nil
}
