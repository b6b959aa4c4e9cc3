package redact

import (
	"bytes"

	"github.com/toolcrib/toolcrib/internal/tool"
	"github.com/toolcrib/toolcrib/internal/util/keyname"
)

var (
	keyPart   = classOf(digits + letters + "_-")
	tokenPart = classOf(digits + letters + "_-.~+/=")
	userInfo  = classOf(digits + letters + "_-.~+=%!$&*:")
	blank     = classOf(" \t")
	quote     = classOf(`"'`)
)

// keyPrefixes start the API keys of well-known services, and JSON Web Tokens.
var keyPrefixes = []string{
	"sk-", "sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_",
	"glpat-", "xoxb-", "xoxp-", "xoxa-", "xapp-", "shpat_", "shpss_", "shpca_", "npm_", "hf_", "AKIA", "ASIA", "AIza", "ya29.", "SG.", "eyJ",
}

const shortestKey = 20

func findCredentials(found []span, text, key []byte) []span {
	if len(text) > 0 && keyname.IsCredential(key) {
		return append(found, span{0, len(text), tool.Mask})
	}
	for i := 0; i < len(text); i++ {
		if !keyPart.has(text[i]) {
			continue
		}
		end := skip(text, i, keyPart)
		if from, to := credentialAt(text, i, end); to > from {
			found = append(found, span{from, to, tool.Mask})
			end = to
		}
		i = end - 1
	}
	return found
}

// credentialAt returns the range of the credential that the word from start to end begins or introduces.
func credentialAt(text []byte, start, end int) (from, to int) {
	head := text[start:end]
	switch {
	case string(head) == "-----BEGIN":
		return start, privateKeyEnd(text, end)
	case bytes.HasPrefix(text[end:], []byte("://")):
		to = skip(text, end+3, userInfo)
		if colon := bytes.IndexByte(text[end+3:to], ':'); colon >= 0 && at(text, to) == '@' {
			return end + 3 + colon + 1, to
		}
		return 0, 0
	case isScheme(head) && at(text, end) == ' ':
		to = tokenEnd(text, end+1)
		if token := text[end+1 : to]; len(token) >= 12 && (countDigits(token) > 0 || token[len(token)-1] == '=') {
			return end + 1, to
		}
		return 0, 0
	}
	if to = prefixedKeyEnd(text, start, end); to > 0 {
		return start, to
	}
	return assignedAt(text, head, end)
}

func isScheme(head []byte) bool {
	return bytes.EqualFold(head, []byte("Bearer")) || string(head) == "Basic"
}

func tokenEnd(text []byte, start int) int {
	return start + len(bytes.TrimRight(text[start:skip(text, start, tokenPart)], "."))
}

func prefixedKeyEnd(text []byte, start, end int) int {
	if end-start < shortestKey && at(text, end) != '.' {
		return 0
	}
	for _, prefix := range keyPrefixes {
		if !bytes.HasPrefix(text[start:], []byte(prefix)) {
			continue
		}
		// Looking only a little way ahead keeps a long run of near misses linear.
		opening := text[start:tokenEnd(text[:min(len(text), end+64)], start)]
		body := opening[min(len(prefix), len(opening)):]
		switch {
		case len(opening) < shortestKey:
		case prefix == "eyJ":
			// Page cursors are often base64 JSON too, but have no second part.
			if at(text, end) == '.' && keyPart.has(at(text, end+1)) {
				return tokenEnd(text, start)
			}
		case countDigits(body) > 0 || bytes.ContainsAny(body, letters[26:]):
			return tokenEnd(text, start)
		}
	}
	return 0
}

// privateKeyEnd returns the end of the PEM block whose label starts at i, if it holds a private key.
func privateKeyEnd(text []byte, i int) int {
	if !bytes.Contains(text[i:min(len(text), i+32)], []byte("PRIVATE KEY")) {
		return 0
	}
	_, footer, _ := bytes.Cut(text[i:], []byte("-----END"))
	_, rest, _ := bytes.Cut(footer, []byte("-----"))
	return len(text) - len(rest)
}

// assignedAt returns the range of the value in password=value or "password": "value".
func assignedAt(text, label []byte, i int) (from, to int) {
	if quote.has(at(text, i)) {
		i++
	}
	if i = skip(text, i, blank); at(text, i) != '=' && at(text, i) != ':' || !keyname.IsCredential(label) {
		return 0, 0
	}
	from = skip(text, i+1, blank)
	stops := " \t\r\n&\"'<"
	if quote.has(at(text, from)) {
		stops = string(text[from]) + "\n"
		from++
	} else if end := skip(text, from, letter); isScheme(text[from:end]) {
		from = skip(text, end, blank)
	}
	if length := bytes.IndexAny(text[from:], stops); length >= 0 {
		return from, from + length
	}
	return from, len(text)
}
