package redact

import (
	"slices"
	"strings"
)

// A secrecy is what a name says of its value.
type secrecy int

const (
	notSecret secrecy = iota
	// maybeKey is a bare "key", whose value is mostly a map's.
	maybeKey
	// secret is a word that prose uses too, as in "invalid token: expired".
	secret
	password
	authorization
	cookie
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// secretWords are the words that make a name a secret's. Those marked glued count
// at the end of a longer word too, as in "dbpassword".
var secretWords = []struct {
	word    string
	secrecy secrecy
	glued   bool
}{
	{"password", password, true}, {"passwords", password, true}, {"passwd", password, true}, {"passphrase", password, true}, {"passcode", password, false},
	{"storepass", password, false}, {"keypass", password, false}, {"pass", secret, false}, {"pwd", secret, false}, {"pw", secret, false},
	{"secret", secret, true}, {"secrets", secret, false}, {"token", secret, true}, {"tokens", secret, false}, {"otp", secret, false}, {"psk", secret, false}, {"mnemonic", password, false}, {"credential", secret, true}, {"credentials", secret, true}, {"creds", secret, false},
	{"apikey", secret, true}, {"accesskey", secret, true}, {"secretkey", secret, true}, {"privatekey", secret, true}, {"accountkey", secret, true},
	{"sig", secret, false}, {"signature", secret, false},
	{"authorization", authorization, false}, {"cookie", cookie, false},
	{"key", maybeKey, false}, {"appid", maybeKey, false},
}

var (
	// secretKeys are the words before "key" that make it a secret.
	secretKeys = setOf(`api access secret private priv account encryption encrypt decryption cipher crypto signing sign master license ssh session
		client app application auth hmac aes jwt deploy service subscription shared tls gpg pgp webhook admin root storage`)
	// plainKeys are those that do not, even in a variable's name.
	plainKeys = setOf(`primary foreign cache public pub sort partition range hash map object routing lock unique idempotency`)
	// countWords say that a name is of a number, as max_tokens is.
	countWords = setOf(`max min num total input output prompt completion`)
	// aboutWords say that a name is about a secret, as PASSWORD_FILE is.
	aboutWords = setOf(`file files path dir name names namespace id ids url uri endpoint type kind length len count size ttl expiry expires expiration
		timeout ref header field policy mode enabled required index pos position offset limit prefix version env source error err at time
		provider method algorithm alg format usage go store manager controller review request reconciler cache bucket rate lifetime`)
)

// secrecyOf reads a name such as DB_PASSWORD_PROD, X-Api-Key, clientSecret or spring.datasource.password.
func secrecyOf(name string) (kind secrecy, words int) {
	const longestName = 100
	if len(name) > longestName {
		return notSecret, 0
	}
	var buffer [8]string
	all := splitName(name, buffer[:0])
	// What stands before the last dot only qualifies it: token.Parse is no token.
	own := len(splitName(name[strings.LastIndexByte(name, '.')+1:], make([]string, 0, 8)))
	for i := len(all) - 1; i >= len(all)-own; i-- {
		switch kind := secrecyOfWord(all[i]); {
		case kind == maybeKey && i > 0:
			before, isVariable := strings.ToLower(all[i-1]), name == strings.ToUpper(name) && i == len(all)-1
			if secretKeys[before] || isVariable && !plainKeys[before] {
				return secret, len(all)
			}
			return notSecret, 0
		case kind != notSecret:
			isAbout := slices.ContainsFunc(all[i+1:], func(word string) bool { return aboutWords[strings.ToLower(word)] })
			if isAbout || i > 0 && countWords[strings.ToLower(all[i-1])] || kind == maybeKey && len(all) > 1 || all[0] == "Test" {
				return notSecret, 0
			}
			return kind, len(all)
		}
	}
	return notSecret, 0
}

func secrecyOfWord(word string) secrecy {
	for _, w := range secretWords {
		if cut := len(word) - len(w.word); (cut == 0 || cut > 0 && w.glued) && word[len(word)-1]|0x20 == w.word[len(w.word)-1] && strings.EqualFold(word[cut:], w.word) {
			return w.secrecy
		}
	}
	return notSecret
}

// splitName appends a name's words, which end at anything but a letter, and at a camel's hump.
func splitName(name string, words []string) []string {
	for name != "" {
		n := count(name, isUpper)
		if n > 1 && n < len(name) && isLower(name[n]) { // the K of APIKey starts the next
			n--
		} else {
			n += count(name[n:], isLower)
		}
		if n > 0 {
			words = append(words, name[:n])
		}
		name = name[max(n, 1):]
	}
	return words
}
