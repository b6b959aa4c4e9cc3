package redact

// class is a set of bytes.
type class [256]bool

func classOf(members string) *class {
	var c class
	for i := range len(members) {
		c[members[i]] = true
	}
	return &c
}

func (c *class) has(b byte) bool { return c[b] }

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

var (
	digit        = classOf(digits)
	letter       = classOf(letters)
	alphanumeric = classOf(digits + letters)
	word         = classOf(digits + letters + "_")
	hexadecimal  = classOf(digits + "abcdefABCDEF")
	numeric      = classOf(digits + "+-.eE")
	space        = classOf(" \t\r\n")
)

// at is the byte at i, or 0 outside the text.
func at(text []byte, i int) byte {
	if i < 0 || i >= len(text) {
		return 0
	}
	return text[i]
}

// skip returns the end of the run of c's bytes that starts at i.
func skip(text []byte, i int, c *class) int {
	for i < len(text) && c[text[i]] {
		i++
	}
	return i
}

// skipBack returns the start of the run of c's bytes that ends at i, going no further back than floor.
func skipBack(text []byte, i, floor int, c *class) int {
	for i > floor && c[text[i-1]] {
		i--
	}
	return i
}

// scan tries match at each byte of first that starts a word. Match returns where its find ends, or 0.
func scan(found []span, text []byte, first *class, mask string, match func(i int) int) []span {
	for i := 0; i < len(text); i++ {
		if !first[text[i]] || i > 0 && word[text[i-1]] {
			continue
		}
		if end := match(i); end > i {
			found = append(found, span{i, end, mask})
			i = end - 1
		}
	}
	return found
}
