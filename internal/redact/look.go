package redact

import (
	"regexp"
	"strings"
	"unicode"
)

// A look is how much a word, by itself, looks like a secret.
type look int

const (
	// harmless is a word of a known kind, such as a path or a version, or a plain word that stands bare.
	harmless look = iota
	// quoted is a plain word or phrase in quotes.
	quoted
	// odd mixes letters with digits or signs, as a chosen password does.
	odd
	// generated is a hash, a UUID or a like id. Secrets come in these forms too, but most such words are none.
	generated
	// random has no form but chance, and is masked wherever it stands.
	random
)

// looks lists the kinds of word. The first that fits decides.
var looks = []struct {
	is      func(string) bool
	look    look
	example string
}{
	{func(word string) bool { return len(word) < 4 || strings.Contains(word, Mark) || nothing[word] }, harmless, "nil"},
	{isRandom, random, "x7Kq2LmZ9vRt4WbN"},
	{matches(`^(?:[0-9a-f]{16,}|[0-9A-F]{16,}|[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12})$`), generated, "9f8e7d6c5b4a39281706"},
	{matches(`^(?:0x[0-9a-fA-F]+|[-+]?\d[\d.,:_-]*(?:[eE][-+]?\d+|[A-Za-zµ%]{1,3})?|(?:\d+(?:\.\d+)?[hms])+|\d{4}-\d\d-\d\dT.*|v\d+(?:\.\d+)*(?:[-+a-z][\w.+-]*)?)$`), harmless, "v1.2.0"},
	{matches(`^(?:[~.]{0,2}/|[A-Z]:\\)|^\w+://|^[\w-]+(?:/[a-z0-9_.-]+)+$|^\*?[\w-]+(?:\.[\w-]+)*\.[A-Za-z][A-Za-z]+\d{0,2}$`), harmless, "/run/secrets/db1"},
	{matches(`^(?i:(?:aws|(?:hmac-)?sha|md|[hrep]s|ed|aes|rsa|base|utf|u?int|float|oauth|x|http|tls|ssl|ipv|pbkdf|argon|p|pkcs|secp|curve|chacha|poly|socks|ntlmv|rfc|asn|ec|crc|blake)[-#v]?\d+[a-z]{0,2}\d?[-/]?)+(?:[a-z]{2,4}-?)*$`), harmless, "SHA256"},
	{matches(`^(?:Test|Benchmark|Example|Fuzz)[A-Z_]|^\$\{?[A-Z_][A-Z0-9_]+\}?$|^%[!+#]?\w`), harmless, "TestLogin2Step"},
	{func(word string) bool { return len(word) >= 20 && mixes(word) && wordShare(word) < maxWordShare }, generated, "01hq3vz7k9m2x8p4r6t0w5y1bc"},
	{func(word string) bool { return len(word) >= 6 && mixes(word) }, odd, "hunter2"},
}

func matches(pattern string) func(string) bool { return regexp.MustCompile(pattern).MatchString }

func lookOf(word string, inQuotes bool) look {
	for _, kind := range looks {
		if kind.is(word) {
			return kind.look
		}
	}
	if inQuotes && strings.ContainsFunc(word, unicode.IsLetter) {
		return quoted
	}
	return harmless
}

// mixes reports whether a word has letters, and also digits or the signs that passwords are given.
func mixes(word string) bool {
	return !strings.Contains(word, " ") && strings.ContainsFunc(word, unicode.IsLetter) && strings.ContainsAny(word, "0123456789!@#$%^&*+")
}

const (
	minRandom = 16
	// maxWordShare parts chance, which gives about 0.1, from names, which give 0.4 and more.
	maxWordShare = 0.3
)

// isRandom knows a long word in both letter cases that no person has spelt. Ids in one case, such as a pod's name, are left alone.
func isRandom(word string) bool {
	if len(word) < minRandom || count(word, isRandomByte) < len(strings.TrimRight(word, "=")) || strings.HasPrefix(word, "Test") {
		return false
	}
	var upper, lower, digits int
	for _, c := range []byte(word) {
		switch {
		case isUpper(c):
			upper++
		case isLower(c):
			lower++
		case isDigit(c):
			digits++
		}
	}
	bothCases := 6*upper >= len(word) && 6*lower >= len(word)
	return bothCases && (digits > 0 || len(word) >= 24) && wordShare(word) < maxWordShare
}

func isRandomByte(c byte) bool { return isBase64Body(c) || c == '-' || c == '_' }

// commonPairs holds the pairs of letters that make up most of English, and of programs' names.
var commonPairs = func() (pairs [26][26]bool) {
	const common = `th he in er an re on at en nd ti es or te of ed is it al ar st to nt ng se ha as ou io le ve co me de hi ri ro ic ne ea ra ce
		li ch ll be ma si om ur ca el ta la ns di fo ho pe ec pr no ct us ac ot il tr ly nc et ut ss so rs un lo wa ge ie wh ee wi em ad ol rt po
		we na ul ni ts mo ow pa im mi ai sh ir su id os iv ia am fi ci vi pl ig tu ev ld ry mp fe bl ab gh ty op wo sa ay ex ke ap up ck qu ue ba oc ag do ff va ey pi ls tp`
	for pair := range strings.FieldsSeq(common) {
		pairs[pair[0]-'a'][pair[1]-'a'] = true
	}
	return pairs
}()

// wordShare returns how much of a word is spelt as people spell. A capital after a small letter starts anew.
func wordShare(word string) float64 {
	common := 0
	for i := 1; i < len(word); i++ {
		a, b := word[i-1], word[i]
		if isLetter(a) && isLetter(b) && (isUpper(a) || isLower(b)) && commonPairs[(a|0x20)-'a'][(b|0x20)-'a'] {
			common++
		}
	}
	return float64(common) / float64(len(word))
}
