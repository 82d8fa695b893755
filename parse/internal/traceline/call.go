package traceline

import "strings"

func readCall(s string) Line {
	open := back(s, len(s)-1, argument) - 1
	if open < 1 || s[open] != '(' {
		return Line{}
	}
	start, ok := symbolBefore(s, open)
	if !ok {
		return Line{}
	}
	return Line{Kind: Call, Prefix: s[:start], Text: s[start:], Name: s[start:open], Detail: s[open+1 : len(s)-1]}
}

// ReadSymbol recognises a line that is a call only if a location follows it: a
// bare symbol, as zap and pkg/errors print, or a call with damaged arguments.
func ReadSymbol(s string) (line Line, bare bool) {
	s = TrimRight(s)
	end := len(s)
	if i := strings.LastIndexByte(s, '('); i > 0 && s[i-1] != '.' && s[i-1] != ' ' {
		end = i
	}
	start, ok := symbolBefore(s, end)
	if !ok {
		return Line{}, false
	}
	return Line{Kind: Call, Prefix: s[:start], Text: s[start:], Name: s[start:end]}, end == len(s)
}

// symbolBefore finds the start of the function's name that ends at end.
func symbolBefore(s string, end int) (start int, ok bool) {
	floor := max(0, end-MaxName)
	start = floor + back(s[floor:], end-floor, symbol)
	for start > floor {
		open := bracketBefore(s[floor:start])
		if open < 0 {
			break
		}
		start = floor + back(s[floor:], open, symbol)
	}
	if strings.HasSuffix(s[:start], "type:") && strings.HasPrefix(s[start:], ".") {
		return start - len("type:"), true
	}
	// A name starts with an ASCII letter or digit, so anything else is a wrapper's.
	for start < end && !startsName(s[start]) {
		start++
	}
	name := s[start:end]
	if name == "" || name[len(name)-1] == '.' {
		return 0, false
	}
	return start, name == "panic" || strings.IndexByte(name, '.') > 0 && !isNumeric(name)
}

func startsName(c byte) bool {
	return c == '_' || class[c]&digit != 0 || 'a' <= c|0x20 && c|0x20 <= 'z'
}

// isNumeric tells a time, an address or a version from a name like "9fans.net/go.F".
func isNumeric(name string) bool {
	return class[name[0]]&digit != 0 && !strings.Contains(name, "/")
}

// bracketBefore returns where the receiver or type arguments that end s open, or -1.
func bracketBefore(s string) int {
	var opener byte
	closer := s[len(s)-1]
	switch closer {
	case ')':
		opener = '('
	case ']':
		opener = '['
	case '}':
		opener = '{'
	default:
		return -1
	}
	depth := 0
	for i := len(s) - 1; i > 0; i-- {
		switch s[i] {
		case closer:
			depth++
		case opener:
			depth--
			if depth > 0 {
				continue
			}
			if opener == '(' && s[i-1] == '.' ||
				opener == '[' && class[s[i-1]]&symbol != 0 && (class[s[i+1]]&digit == 0 || s[i-1] == '.') ||
				opener == '{' && (strings.HasSuffix(s[:i], "struct ") || strings.HasSuffix(s[:i], "interface ")) {
				return len(strings.TrimSuffix(s[:i], " "))
			}
			return -1
		}
	}
	return -1
}
