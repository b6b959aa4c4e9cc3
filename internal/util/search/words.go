package search

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// longestWord leaves out hashes and encoded blobs, which nobody searches for by their whole text.
const longestWord = 64

// unspaced are the scripts in which spaces do not mark where a word and its endings stop.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

func isUnspaced(r rune) bool {
	const longVowel = 'ー'
	return r >= 0x0E00 && (r == longVowel || unicode.In(r, unspaced...))
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

// runsOf yields the stretches of text between spaces and punctuation.
func runsOf(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(norm.NFKC.String(text), func(r rune) bool { return !inWord(r) })
}

// termsOf turns text into the terms that are indexed and searched for.
func termsOf(text string) (terms []string) {
	for run := range runsOf(text) {
		terms = appendRun(terms, run)
	}
	return terms
}

func appendRun(terms []string, run string) []string {
	for run != "" {
		first, _ := utf8.DecodeRuneInString(run)
		byPairs := isUnspaced(first)
		end := strings.IndexFunc(run, func(r rune) bool { return isUnspaced(r) != byPairs })
		if end < 0 {
			end = len(run)
		}
		if byPairs {
			terms = appendPairs(terms, []rune(run[:end]))
		} else {
			terms = appendIdentifier(terms, run[:end])
		}
		run = run[end:]
	}
	return terms
}

// appendPairs adds each two neighbouring characters, and each one that can be a word by itself.
func appendPairs(terms []string, run []rune) []string {
	for i, r := range run {
		if len(run) == 1 || unicode.Is(unicode.Han, r) {
			terms = append(terms, string(r))
		}
		if i > 0 {
			terms = append(terms, string(run[i-1:i+1]))
		}
	}
	return terms
}

// appendIdentifier adds the parts of getHTTPStatus2, and the whole too, so that GitHub matches github.
func appendIdentifier(terms []string, run string) []string {
	start, previous := 0, rune(0)
	for i, r := range run {
		if i > 0 && startsPart(previous, r, run[i+utf8.RuneLen(r):]) {
			terms, start = appendWord(terms, run[start:i]), i
		}
		previous = r
	}
	if start > 0 {
		terms = appendWord(terms, run[start:])
	}
	return appendWord(terms, run)
}

func startsPart(previous, r rune, rest string) bool {
	if !unicode.IsUpper(r) || unicode.IsDigit(previous) {
		return unicode.IsDigit(previous) != unicode.IsDigit(r)
	}
	next, _ := utf8.DecodeRuneInString(rest)
	// The s of URLs is a plural, not the rest of a word that starts with L.
	return unicode.IsLower(previous) || unicode.IsLower(next) && rest != "s"
}

func appendWord(terms []string, word string) []string {
	if len(word) > longestWord {
		return terms
	}
	if word = fold(word); word == "" || stopWords[word] {
		return terms
	}
	if prefix, ok := prefixTerm(word); ok {
		terms = append(terms, prefix)
	}
	stemmer := snowballstem.NewEnv(word)
	english.Stem(stemmer)
	return append(terms, stemmer.Current())
}

// prefixMark starts the term for a word's first letters. It joins what the English stemmer does not:
// crypto and cryptocurrency, and the endings of other languages.
const (
	prefixMark   = "~"
	prefixLength = 5
)

func prefixTerm(word string) (string, bool) {
	count := 0
	for i, r := range word {
		if unicode.IsDigit(r) {
			break
		}
		if count++; count == prefixLength {
			return prefixMark + word[:i+utf8.RuneLen(r)], true
		}
	}
	return "", false
}

// nameTerm is the term for a whole name.
func nameTerm(name string) string { return "=" + strings.ToLower(strings.TrimSpace(name)) }

// fold drops case, and the accents and vowel points that people often leave out when they type.
func fold(word string) string {
	if utf8.RuneCountInString(word) == len(word) {
		return strings.ToLower(word)
	}
	return strings.Map(func(r rune) rune {
		const firstIndic = 0x0900 // From here on, marks are letters in their own right.
		if r < firstIndic && unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(cases.Fold().String(word)))
}

// sentences splits a request where it may turn to another need.
func sentences(text string) (all []string) {
	for text != "" {
		end := len(text)
		for i, r := range text {
			next := i + utf8.RuneLen(r)
			if strings.ContainsRune("\n。！？", r) || strings.ContainsRune(".?!;", r) && strings.HasPrefix(text[next:], " ") {
				end = next
				break
			}
		}
		if joint := nextStep.FindStringIndex(text[:min(end, maxClause)]); joint != nil {
			end = joint[1]
		}
		all, text = append(all, strings.TrimSpace(text[:end])), text[end:]
	}
	return all
}

const maxClause = 1000

var nextStep = regexp.MustCompile(`(?:,|,? and) (?:then|also|finally|afterwards|after that)\b|, and `)

func sentencesOf(text string) (all [][]string) {
	for _, sentence := range sentences(text) {
		if terms := termsOf(sentence); len(terms) > 0 {
			all = append(all, terms)
		}
	}
	return all
}

// maxParts bounds what one request costs to embed.
const maxParts = 8

// partsOf gives none for a request that is one sentence.
func partsOf(text string) []string {
	parts := slices.DeleteFunc(sentences(text), func(sentence string) bool { return len(termsOf(sentence)) < 2 })
	if len(parts) < 2 {
		return nil
	}
	return parts[:min(len(parts), maxParts)]
}

var stopWords = func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(`
		a an the this that these those some any each every both either such other another
		i me my mine myself we us our ours you your yours he him his she her it its they them their
		am is are was were be been being do does did doing have has had having
		can could may might must shall should will would s t d m ll re ve don
		and or but nor so if then than as because while also too very just not
		of to in on at by for from with about into onto through during
		what which who whom whose when where why how there here
		please kindly hi hello hey thanks thank want need like`) {
		words[word] = true
	}
	return words
}()
