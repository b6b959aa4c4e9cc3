package redact

import (
	"bytes"
	"strings"

	"github.com/toolcrib/toolcrib/internal/util/keyname"
)

var (
	separator  = classOf(" -.")
	phoneStart = classOf(digits + "+(")
	phonePart  = classOf(digits + " -.()+/")
)

// grouped returns the end of digits at i in groups of these sizes with one kind of separator, or 0.
func grouped(text []byte, i int, sizes ...int) int {
	between := at(text, i+sizes[0])
	for n, size := range sizes {
		if n > 0 {
			if at(text, i) != between || !separator.has(between) {
				return 0
			}
			i++
		}
		if skip(text, i, digit) != i+size {
			return 0
		}
		i += size
	}
	if word.has(at(text, i)) {
		return 0
	}
	return i
}

// chained reports whether a range is only a piece of a longer code, such as ORD-123-45-6789 or a UUID.
func chained(text []byte, start, end int) bool {
	before, after := at(text, start-1), at(text, end)
	return (before == '-' && alphanumeric.has(at(text, start-2))) || (before == '.' && digit.has(at(text, start-2))) ||
		(after == '-' || after == '.' || after == ':') && digit.has(at(text, end+1))
}

func countDigits(text []byte) (count int) {
	for _, c := range text {
		if digit.has(c) {
			count++
		}
	}
	return count
}

// cardShapes are the ways a card number is written. Nineteen digits in a row are far more often an id.
var cardShapes = [][]int{{16}, {15}, {14}, {4, 4, 4, 4, 3}, {4, 4, 4, 4}, {4, 6, 5}, {4, 6, 4}, {4, 4, 4, 3}, {4, 4, 4, 2}}

func findCards(found []span, text, key []byte) []span {
	if len(text) < 13 {
		return found
	}
	if skip(text, 0, digit) == len(text) {
		switch n := keyname.Of(key); {
		case namesID(key) && !n.Contains("card"):
			return found
		case !namesID(key) && (n.Contains("card") || n.Is("pan")) && isCard(text):
			return append(found, span{0, len(text), "[card]"})
		}
	}
	return scan(found, text, digit, "[card]", func(i int) int {
		first := skip(text, i, digit) - i
		if first != 4 && first < 14 || at(text, i-1) == '.' && digit.has(at(text, i-2)) {
			return 0
		}
		for _, shape := range cardShapes {
			if shape[0] != first {
				continue
			}
			end := grouped(text, i, shape...)
			if fraction := at(text, end) == '.' && digit.has(at(text, end+1)); end > 0 && !fraction && isCard(text[i:end]) {
				return end
			}
		}
		return 0
	})
}

// issuers are the ranges of a card's first four digits, and the lengths that go with them.
var issuers = []struct {
	from, to          string
	shortest, longest int
}{
	{"4000", "4999", 13, 13}, {"4000", "4999", 16, 16}, {"4000", "4999", 19, 19}, // Visa
	{"5100", "5599", 16, 16}, {"2221", "2720", 16, 16}, // Mastercard
	{"3400", "3499", 15, 15}, {"3700", "3799", 15, 15}, // American Express
	{"3000", "3059", 14, 16}, {"3600", "3699", 14, 16}, {"3800", "3999", 14, 16}, // Diners Club
	{"6011", "6011", 16, 19}, {"6440", "6599", 16, 19}, // Discover
	{"3528", "3589", 16, 19},                           // JCB
	{"6200", "6299", 16, 19},                           // UnionPay
	{"2200", "2204", 16, 19},                           // Mir
	{"5018", "5038", 16, 19}, {"6759", "6763", 16, 19}, // Maestro
}

func isCard(text []byte) bool {
	sum, length := 0, 0
	for i := len(text) - 1; i >= 0; i-- {
		if digit.has(text[i]) {
			value := int(text[i]-'0') << (length % 2)
			sum += value/10 + value%10
			length++
		}
	}
	if sum%10 != 0 {
		return false
	}
	for _, issuer := range issuers {
		if issuer.from <= string(text[:4]) && string(text[:4]) <= issuer.to && issuer.shortest <= length && length <= issuer.longest {
			return true
		}
	}
	return false
}

func findSSNs(found []span, text, key []byte) []span {
	if len(text) < 9 {
		return found
	}
	return scan(found, text, digit, "[ssn]", func(i int) int {
		if end := grouped(text, i, 9); end > 0 {
			if label := labelOf(text, i, key); label.EndsWith("ssn", "ssnis", "socialsecuritynumber") {
				return end
			}
		}
		end := grouped(text, i, 3, 2, 4)
		if end == 0 || text[i+3] == '.' || chained(text, i, end) ||
			string(text[i:i+3]) == "000" || string(text[i+4:i+6]) == "00" || string(text[i+7:end]) == "0000" {
			return 0
		}
		return end
	})
}

// labelOf is what introduces the value at i: its key, or the words just before it.
func labelOf(text []byte, i int, key []byte) keyname.Name {
	if i == 0 {
		return keyname.Of(key)
	}
	return keyname.Of(text[max(0, i-32):i])
}

func findPhones(found []span, text, key []byte) []span {
	if len(text) < 7 {
		return found
	}
	return scan(found, text, phoneStart, "[phone]", func(i int) int {
		end := phoneAt(text, i)
		if end == 0 {
			end = labelledPhoneAt(text, i, key)
		}
		if end == 0 || word.has(at(text, end)) || chained(text, i, end) {
			return 0
		}
		return end
	})
}

// phoneAt accepts only spellings that ids, dates and prices do not have.
func phoneAt(text []byte, i int) int {
	if text[i] == '1' && separator.has(at(text, i+1)) {
		i += 2
	}
	if end := grouped(text, i, 3, 3, 4); end > 0 {
		return end
	}
	if at(text, i) != '+' && at(text, i) != '(' && at(text, i) != '0' {
		return 0
	}
	end, count := dialled(text, i)
	number := text[i:end]
	var fits bool
	switch text[i] {
	case '+':
		decimal := bytes.Count(number, []byte(".")) == 1 && count == len(number)-2 && bytes.IndexByte(number, '.') > 3
		fits = count >= 8 && number[1] != '0' && !decimal
	case '(':
		closing := bytes.IndexByte(number, ')')
		fits = digit.has(at(number, 1)) && 3 <= closing && closing <= 6 && (count == 10 || count == 11)
	default:
		first := skip(number, 0, digit)
		fits = (count == 10 || count == 11) && number[1] != '0' && 2 <= first && first <= 5 &&
			count+bytes.Count(number, number[first:first+1]) == len(number)
	}
	if !fits {
		return 0
	}
	return end
}

// dialled reads groups of digits from i, up to the fifteen digits that a phone number can have.
func dialled(text []byte, i int) (end, count int) {
	for end = i; ; {
		start := end
		for start < end+2 && phonePart.has(at(text, start)) && !digit.has(text[start]) && (text[start] != '+' || start == i) {
			start++
		}
		next := skip(text, start, digit)
		sentence := start == end+2 && text[end] == '.'
		if next == start || sentence || count+next-start > 15 || count >= 10 && (next-start > 4 || at(text, next) == ':' || text[end] == '/') {
			return end, count
		}
		end, count = next, count+next-start
	}
}

func labelledPhoneAt(text []byte, i int, key []byte) int {
	end, count := dialled(text, i)
	if count < 7 {
		return 0
	}
	label := labelOf(text, i, key)
	if label.Is("tel", "cell") || label.EndsWith("phone", "phonenumber", "phoneno", "mobile", "mobilenumber", "fax", "msisdn") {
		return end
	}
	return 0
}

// ibanCountries lists, by the length of their account numbers, the countries in the IBAN registry.
var ibanCountries = map[int]string{
	15: "NO", 16: "BE", 18: "DK FI FK FO GL NL SD", 19: "MK SI", 20: "AT BA EE KZ LT LU MN XK", 21: "CH HR LI LV",
	22: "BG BH CR DE GB GE IE ME RS VA", 23: "AE GI IL IQ OM SO TL", 24: "AD CZ ES MD PK RO SA SE SK TN VG",
	25: "LY PT ST", 26: "IS TR", 27: "BI DJ FR GR IT MC MR SM", 28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
	29: "BR EG PS QA UA", 30: "JO KW MU YE", 31: "MT SC", 32: "LC", 33: "RU",
}

func findIBANs(found []span, text, _ []byte) []span {
	if len(text) < 15 {
		return found
	}
	return scan(found, text, letter, "[iban]", func(i int) int {
		if !digit.has(at(text, i+2)) || !digit.has(at(text, i+3)) || !letter.has(text[i+1]) {
			return 0
		}
		country := strings.ToUpper(string(text[i : i+2]))
		account := make([]byte, 0, 34)
		for end := i; len(account) < cap(account) && alphanumeric.has(at(text, end)); {
			account = append(account, text[end])
			end++
			if !word.has(at(text, end)) && strings.Contains(ibanCountries[len(account)], country) && mod97(account) == 1 {
				return end
			}
			if at(text, end) == ' ' || at(text, end) == '-' && len(account)%4 == 0 {
				end++
			}
		}
		return 0
	})
}

func mod97(account []byte) (rest int) {
	for i := range account {
		if c := account[(i+4)%len(account)]; digit.has(c) {
			rest = (rest*10 + int(c-'0')) % 97
		} else {
			rest = (rest*100 + int(c|0x20-'a') + 10) % 97
		}
	}
	return rest
}
