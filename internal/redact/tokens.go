package redact

import "strings"

// tokens lists the secrets that their issuers mark with a prefix. The rule sets
// of secret scanners hold more, but as hundreds of regular expressions, each of
// which costs more than reading the crash.
var tokens = []struct {
	prefixes string
	// least is the shortest rest, and dotted says that the rest may hold dots.
	least  int
	dotted bool
	what   string
}{
	{"ghp_ gho_ ghu_ ghr_ github_pat_", 16, false, whatToken},
	{"ghs_", 16, true, whatToken}, // an App's is its id and a JWT
	{"glpat- gldt- glrt- glptt- glcbt- glsa_ glc_", 16, true, whatToken},
	{"xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xoxd- xapp-", 16, false, whatToken},
	{"sk_live_ sk_test_ rk_live_ rk_test_ whsec_ shpat_ shpss_ shpca_", 16, false, whatToken},
	{"npm_ pypi-Ag rubygems_ dckr_pat_ dop_v1_ doo_v1_ lin_api_ sntrys_ sntryu_ tskey- djp_ djs_ dju_", 16, false, whatToken},
	{"hvs. hvb. ya29. dp.pt. dp.st.", 20, true, whatToken},
	{"SG.", 60, true, whatToken},
	{"hf_ gsk_", 30, false, whatToken},
	{"AIza", 35, false, whatKey},
	{"GOCSPX- AGE-SECRET-KEY-", 20, false, whatKey},
}

// minToken is the length of the shortest.
const minToken = 20

var tokensByFirstByte = func() (index [256][]tokenPrefix) {
	for i, t := range tokens {
		for prefix := range strings.FieldsSeq(t.prefixes) {
			index[prefix[0]] = append(index[prefix[0]], tokenPrefix{prefix, i})
		}
	}
	return index
}()

type tokenPrefix struct {
	text string
	row  int
}

// findToken returns where in a word a token lies, if one does. inPath says that a slash stands before the word.
func findToken(word string, inPath bool) (start, length int, what string) {
	word = strings.TrimRight(word, ".")
	for ; len(word)-start >= minToken; start += 1 + count(word[start:], func(c byte) bool { return c != '.' && c != '-' }) {
		rest := word[start:]
		undotted := func(most int) int { return count(rest[:min(len(rest), most)], func(c byte) bool { return c != '.' }) }
		for _, prefix := range tokensByFirstByte[rest[0]] {
			switch t := tokens[prefix.row]; {
			case !strings.HasPrefix(rest, prefix.text):
			case t.dotted && len(rest) >= len(prefix.text)+t.least:
				return start, len(rest), t.what
			case undotted(len(prefix.text)+t.least) == len(prefix.text)+t.least:
				return start, undotted(len(rest)), t.what
			}
		}
		switch {
		case start == 0 && !inPath && strings.HasPrefix(rest, "sk-") && undotted(23) == 23: // but not a module called sk-something
			return start, undotted(len(rest)), whatToken
		case strings.HasPrefix(rest, "eyJ") && undotted(11) == 11 && strings.Count(rest, ".") >= 2:
			return start, len(rest), whatToken
		case isAWSKey(rest):
			return start, minToken, whatKey
		}
	}
	return 0, 0, ""
}

func isAWSKey(text string) bool {
	return (strings.HasPrefix(text, "AKIA") || strings.HasPrefix(text, "ASIA")) &&
		count(text, func(c byte) bool { return isUpper(c) || isDigit(c) }) == minToken
}

// looksLikeKeyLine knows a line of a PEM block whose BEGIN was cut off: long, and
// with more capitals than any name or path has.
func looksLikeKeyLine(base64 string) bool {
	const shortestLine = 60
	if len(base64) < shortestLine {
		return false
	}
	var upper, lower int
	for _, c := range []byte(base64) {
		if isUpper(c) {
			upper++
		} else if isLower(c) {
			lower++
		}
	}
	return upper >= len(base64)/4 && lower >= len(base64)/8
}
