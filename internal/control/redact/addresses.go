package redact

import (
	"bytes"
	"net/netip"
	"slices"
	"unicode"
	"unicode/utf8"
)

var (
	mailbox  = classOf(digits + letters + "._%+-'")
	hostname = classOf(digits + letters + ".-")
	dotted   = classOf(digits + ".")
	ipStart  = classOf(digits + "abcdefABCDEF:")
	ipPart   = classOf(digits + "abcdefABCDEF:.")
)

// imageSuffixes end names such as logo@2x.png, which only look like addresses.
var imageSuffixes = []string{"png", "jpg", "jpeg", "gif", "svg", "webp", "avif"}

func findEmails(found []span, text, _ []byte) []span {
	for i := 0; ; i++ {
		next := bytes.IndexByte(text[i:], '@')
		if next < 0 {
			return found
		}
		i += next
		if start, end := mailboxStart(text, i), domainEnd(text, i+1); start < i && end > 0 {
			found = append(found, span{start, end, "[email]"})
		}
	}
}

// inAddress reports whether r continues an address. Scripts written without spaces do not, or a whole
// sentence would be masked with it.
func inAddress(r rune, ascii *class) bool {
	if r < utf8.RuneSelf {
		return ascii[r]
	}
	return unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek, unicode.Mn)
}

func mailboxStart(text []byte, sign int) int {
	start := sign
	for {
		r, size := utf8.DecodeLastRune(text[:start])
		if !inAddress(r, mailbox) {
			break
		}
		start -= size
	}
	if start == sign {
		start = len(bytes.TrimRightFunc(text[:sign], unicode.IsLetter))
	}
	return sign - len(bytes.TrimLeft(text[start:sign], ".'"))
}

func domainEnd(text []byte, start int) int {
	domain := text[start:]
	if end := bytes.IndexFunc(domain, func(r rune) bool { return !inAddress(r, hostname) }); end >= 0 {
		domain = domain[:end]
	}
	domain = bytes.TrimRight(domain, ".-"+digits)
	dot := bytes.LastIndexByte(domain, '.')
	suffix := domain[dot+1:]
	if dot < 1 || len(suffix) < 2 || digit.has(suffix[0]) || slices.Contains(imageSuffixes, string(suffix)) {
		return 0
	}
	return start + len(domain)
}

const longestIP = len("ffff:ffff:ffff:ffff:ffff:ffff:255.255.255.255")

func findIPs(found []span, text, key []byte) []span {
	return scan(found, text, ipStart, "[ip]", func(i int) int {
		near := text[:min(len(text), i+longestIP+2)]
		if end := ipv6At(near, i); end > 0 {
			return end
		}
		candidate := bytes.TrimRight(near[i:skip(near, i, dotted)], ".")
		if bytes.Count(candidate, []byte(".")) != 3 || !isIP(near, i, candidate) || isVersion(text, i, key) {
			return 0
		}
		return i + len(candidate)
	})
}

func ipv6At(text []byte, i int) int {
	candidate := bytes.TrimRight(text[i:skip(text, i, ipPart)], ".")
	if !bytes.HasSuffix(candidate, []byte("::")) {
		candidate = bytes.TrimSuffix(candidate, []byte(":"))
	}
	plausible := bytes.Contains(candidate, []byte("::")) || bytes.Count(candidate, []byte(":")) >= 6
	if !plausible || countDigits(candidate) == 0 || at(text, i-1) == ':' && hexadecimal.has(at(text, i-2)) && at(text, i-4) == ':' ||
		!isIP(text, i, candidate) {
		return 0
	}
	return i + len(candidate)
}

func isIP(text []byte, i int, candidate []byte) bool {
	if word.has(at(text, i+len(candidate))) || at(text, i-1) == '.' && alphanumeric.has(at(text, i-2)) {
		return false
	}
	_, err := netip.ParseAddr(string(candidate))
	return err == nil
}

// isVersion reports whether four dotted numbers are introduced as a version, or as in Chrome/120.0.0.0.
func isVersion(text []byte, i int, key []byte) bool {
	label := labelOf(text, i, key)
	return label.EndsWith("version", "build", "release", "firmware") ||
		at(text, i-1) == '/' && label.EndsWith("chrome", "safari", "edg", "opr", "firefox")
}
