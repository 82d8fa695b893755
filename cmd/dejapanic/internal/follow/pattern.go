package follow

import "unicode/utf8"

// A pattern is a crash's text, with holes where its repeats have been seen to differ: a time, a goroutine's
// number, an address. What tells two crashes apart, such as a line's number, never differs, and so gets no hole.
type pattern struct {
	text  string
	holes []hole
}

// A hole is a word of the text.
type hole struct {
	start, end int
	// anyWord says that it has held something other than a number or an id.
	anyWord bool
}

func isWordByte(b byte) bool {
	return '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || b >= utf8.RuneSelf
}

func wordLength[Text string | []byte](text Text) (n int) {
	for n < len(text) && isWordByte(text[n]) {
		n++
	}
	return n
}

// isNumeric reports whether a word has a digit, or is in hexadecimal.
func isNumeric[Text string | []byte](word Text) bool {
	hex := true
	for i := range len(word) {
		if '0' <= word[i] && word[i] <= '9' {
			return true
		}
		hex = hex && 'a' <= word[i] && word[i] <= 'f'
	}
	return hex
}

func (p *pattern) matches(text []byte) bool {
	at := 0
	for _, h := range p.holes {
		fixed := p.text[at:h.start]
		if len(text) < len(fixed) || string(text[:len(fixed)]) != fixed {
			return false
		}
		text = text[len(fixed):]
		n := wordLength(text)
		if n == 0 || !h.anyWord && !isNumeric(text[:n]) {
			return false
		}
		text, at = text[n:], h.end
	}
	return string(text) == p.text[at:]
}

// widen makes the pattern match a text that has been read as the same crash. It fails if more than words differ.
func (p *pattern) widen(text string) bool {
	var holes []hole
	earlier := p.holes
	for at := 0; at < len(p.text) || text != ""; {
		own, other := p.text[at:at+wordLength(p.text[at:])], text[:wordLength(text)]
		if own == "" || other == "" {
			if at == len(p.text) || text == "" || p.text[at] != text[0] {
				return false
			}
			at, text = at+1, text[1:]
			continue
		}
		h := hole{start: at, end: at + len(own), anyWord: !isNumeric(own) || !isNumeric(other)}
		if len(earlier) > 0 && earlier[0].start == at {
			h.anyWord, earlier = h.anyWord || earlier[0].anyWord, earlier[1:]
			holes = append(holes, h)
		} else if own != other {
			holes = append(holes, h)
		}
		at, text = h.end, text[len(other):]
	}
	p.holes = holes
	return true
}
