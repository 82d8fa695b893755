package redact

import (
	"slices"
	"strings"
)

// A secret need not follow its name: `invalid value "X" for flag -password`. So each word of a line that names a
// secret is weighed by its look, by what the name says, and by how near that stands, on either side.
const (
	// enough is the weight at which a word is masked.
	enough = 4
	// A name that is this near adds 1, and one that is further than reach says nothing.
	near, reach = 2, 5
)

// A word is a piece of a line: what stands in quotes, or between spaces and signs.
type word struct {
	text     string
	start    int
	inQuotes bool
	// says is the weight that it gives its neighbours, as a secret's name.
	says int
}

// otherWords say that the word after them is something else's value, as in `for user "app"`.
var otherWords = setOf(`user username login account role host server database db table column constraint client issuer audience subject scope
	tenant org project repo bucket region realm domain kid id uuid hash sum h1 sha1 sha256 sha512 md5 checksum digest etag commit revision trace span request
	session-id name named field flag file path line pod node job version type kind alg algorithm method provider scheme key-id secretname volume cursor goroutine`)

// hideNear returns a line without the words that its secrets' names give away.
func hideNear(line string, found *[]string) string {
	words := splitWords(line)
	for i := range words {
		words[i].says = nameWeight(line, words, i)
	}
	var out strings.Builder
	done := 0
	for i, w := range words {
		weight := 0
		for j := max(0, i-reach); j <= min(len(words)-1, i+reach); j++ {
			if says := words[j].says; says > 0 && i-j <= near && j-i <= near {
				weight = max(weight, says+1)
			} else {
				weight = max(weight, says)
			}
		}
		if weight == 0 || w.says > 0 && !mixes(w.text) || i > 0 && words[i-1].says == 0 && namesOther(line, words[i-1], w) {
			continue
		}
		if i > 0 && strings.EqualFold(words[i-1].text, "value") {
			weight++
		}
		if look := lookOf(w.text, w.inQuotes); look != harmless && weight+int(look) >= enough {
			out.WriteString(line[done:w.start] + Mark)
			done = w.start + len(w.text)
			note(found, whatPassword)
		}
	}
	if done == 0 {
		return line
	}
	return out.String() + line[done:]
}

// nameWeight says how strongly a word names a secret. One that has been given its value names no other.
func nameWeight(line string, words []word, i int) (weight int) {
	name := words[i].text
	if count(name, isWordByte) < len(name) || mixes(name) || i+1 < len(words) && words[i+1].text == Mark && isBound(line, words[i], words[i+1]) {
		return 0
	}
	switch kind, _ := secrecyOf(name); {
	case kind == password, strings.EqualFold(name, "identified"): // as SQL says it
		weight = 2
	case kind == secret, kind == authorization, kind == maybeKey && i > 0 && secretKeys[strings.ToLower(words[i-1].text)], name == "AUTH":
		weight = 1
	default:
		return 0
	}
	if i+1 < len(words) && aboutWords[strings.ToLower(words[i+1].text)] && !isBound(line, words[i], words[i+1]) { // "token file", "password length"
		return 0
	}
	if name[0] == '-' { // a flag's name is no prose
		weight++
	}
	return weight
}

// isBound reports whether a sign ties a value to the word before it.
func isBound(line string, name, value word) bool {
	between := line[name.start+len(name.text) : value.start]
	return strings.Contains(between, "=") || strings.Contains(between, ":") && (name.inQuotes || !strings.Contains(between, " "))
}

// namesOther reports whether a word is the value of something that is no secret.
func namesOther(line string, before, w word) bool {
	return !strings.EqualFold(before.text, "value") && isBound(line, before, w) || isOtherName(before.text)
}

func isOtherName(name string) bool {
	var buffer [8]string
	parts := splitName(name[max(0, len(name)-100):], buffer[:0])
	return otherWords[strings.ToLower(name)] || len(parts) > 1 && otherWords[strings.ToLower(parts[len(parts)-1])]
}

// maxQuoted is the longest text in quotes that counts as one word. A longer one is a sentence, and is read word by word.
const maxQuoted = 3

func splitWords(line string) (words []word) {
	const signs = " \t\r\n\"'`\\,;:=()[]{}<>|"
	for at := 0; at < len(line); {
		c := line[at]
		if (c == '"' || c == '\'' || c == '`') && (at == 0 || !isAlphanumeric(line[at-1])) {
			rest := line[at+1 : min(len(line), at+maxLookahead)]
			text, _, closed := strings.Cut(rest, string(c))
			text = strings.TrimRight(text, `\`)
			if closed && text != "" && strings.Count(text, " ") < maxQuoted && !strings.ContainsAny(text[:1], signs) && !namesSecret(text) {
				words = append(words, word{text: text, start: at + 1, inQuotes: true})
				at += len(text) + 1 + count(rest[len(text):], func(c byte) bool { return c == '\\' }) + 1
				continue
			}
		}
		n := indexAny(line[at:], signs)
		// Base64 ends in "=".
		if pad := count(line[at+n:], func(c byte) bool { return c == '=' }); n >= 8 && pad > 0 && (n+pad)%4 == 0 && indexAny(line[at+n+pad:], signs) == 0 && mixes(line[at:at+n]) {
			n += pad
		}
		if text := strings.TrimRight(line[at:at+n], ".?"); text != "" {
			words = append(words, word{text: text, start: at})
		}
		at += max(n, 1, escapeLength(line[at:]))
	}
	return words
}

// namesSecret reports whether a phrase has a secret's name among its words.
func namesSecret(phrase string) bool {
	return strings.Contains(phrase, " ") && slices.ContainsFunc(strings.Fields(phrase), func(name string) bool {
		kind, _ := secrecyOf(name)
		return kind > maybeKey && !mixes(name)
	})
}
