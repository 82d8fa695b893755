package parse

import "strings"

// otherTraces holds, for each language, texts that its traces hold together.
var otherTraces = []struct {
	language string
	signs    []string
}{
	{"Python", []string{"Traceback (most recent call last):"}},
	{"Rust", []string{"panicked at ", ".rs:"}},
	{"Java", []string{".java:", "at ", "Exception"}},
	{"Java", []string{".java:", "at ", "Error"}},
	{"Kotlin", []string{".kt:", "at ", "Exception"}},
	{"C#", []string{".cs:line ", " at "}},
	{"JavaScript", []string{".js:", "    at ", "Error"}},
	{"Ruby", []string{".rb:", ":in "}},
	{"PHP", []string{".php(", "Stack trace:"}},
}

// otherLanguage names the language of a trace in text that is not Go's.
func otherLanguage(text string) string {
languages:
	for _, trace := range otherTraces {
		for _, sign := range trace.signs {
			if !strings.Contains(text, sign) {
				continue languages
			}
		}
		return trace.language
	}
	return ""
}
