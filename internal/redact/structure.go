package redact

import "strings"

// openers start what %+v prints of a struct or a map.
var openers = []string{"map[", "&{", "{"}

// hideStructure hides the values in a struct or map that a secret's name holds, as in {Password:{String:X Valid:true}}.
// Fields that are about the secret stay. It returns the end of the last value that it hid.
func (s *scanner) hideStructure(start int) (done int) {
	opener := prefixOf(s.line[start:], openers)
	text := s.line[start+len(opener) : min(len(s.line), start+10*maxLookahead)]
	depth := 1
	text = text[:count(text, func(c byte) bool {
		depth += strings.Count("{[", string(c)) - strings.Count("}]", string(c))
		return depth > 0 && c != '\n'
	})]
	words := splitWords(text)
	for i, w := range words {
		after := strings.TrimLeft(text[w.start+len(w.text):], `"\`)
		if isName := strings.HasPrefix(after, ":") || strings.HasPrefix(after, "[") || strings.HasPrefix(after, "{"); isName || i == 0 || !isBound(text, words[i-1], w) {
			continue
		}
		name := words[i-1].text
		isAbout := opener != "map[" && (aboutWords[strings.ToLower(name)] || isOtherName(name) || strings.EqualFold(name, "key"))
		if look := lookOf(w.text, true); !isAbout && (look != harmless || w.text == Mark) {
			done = s.hide(start+len(opener)+w.start, start+len(opener)+w.start+len(w.text), whatPassword)
		}
	}
	return done
}
