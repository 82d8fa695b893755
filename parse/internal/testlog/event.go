package testlog

import "bytes"

// readEvent reads a line of go test -json, and reports whether it was one. Decoding each would
// cost ten times as much, and a key in quotes cannot be inside a string, where quotes are escaped.
func (l *Log) readEvent(line []byte) bool {
	action, rest := field(afterTime(line), `"Action":"`)
	if action == nil {
		return false
	}
	pkg, rest := field(rest, `"Package":"`)
	test, rest := field(rest, `"Test":"`)
	if len(pkg) > maxName || len(test) > maxName {
		return true
	}
	if bytes.IndexByte(test, '\\') >= 0 {
		test = []byte(unescape(test))
	}
	switch r := l.runOf(pkg); string(action) {
	case "output":
		text, rest := field(rest, `"Output":"`)
		l.readOutput(r, test, text)
		// Since Go 1.27, a test's errors have the type "error", and their further lines "error-continue".
		if bytes.Contains(rest, []byte(`"OutputType":"error`)) {
			l.printError(r, test, text)
		}
	case "build-output":
		text, _ := field(rest, `"Output":"`)
		l.readCompilerLine(bytes.TrimSpace([]byte(unescape(text))))
	case "skip":
		l.forget(r, test)
	case "pass":
		if len(test) > 0 {
			l.pass(r, test)
		} else {
			l.endRun(string(pkg), string(pkg), true)
		}
	case "fail":
		if len(test) > 0 || len(r.failed) == 0 {
			l.fail(r, test).build = len(test) == 0 && r.unbuilt
		}
		if len(test) == 0 {
			l.endRun(string(pkg), string(pkg), false)
		}
	}
	return true
}

func (l *Log) readOutput(r *run, test, text []byte) {
	switch {
	case hasPrefix(text, "=== "), hasPrefix(text, "--- PASS: "):
	case len(test) > 0:
		l.print(r, test, text, true)
	case string(text) == `PASS\n`, string(text) == `FAIL\n`:
		r.finished = true
	case hasPrefix(text, `FAIL\t`):
		r.unbuilt = bytes.HasSuffix(text, []byte(` failed]\n`))
	default:
		l.print(r, nil, text, true)
	}
}

// afterTime passes over an event's first field, so that the others are found with no search.
func afterTime(line []byte) []byte {
	if hasPrefix(line, `{"Time":"`) {
		return line[max(0, bytes.IndexByte(line, ',')):]
	}
	return line
}

// field returns a string's value, still escaped, and what follows it. Without one, that is the whole text.
func field(text []byte, key string) (value, rest []byte) {
	start := len(",")
	if isNext := len(text) > 0 && hasPrefix(text[1:], key); !isNext {
		start = bytes.Index(text, []byte(key))
	}
	if start < 0 {
		return nil, text
	}
	value = text[start+len(key):]
	for end := 0; ; end++ {
		quote := bytes.IndexByte(value[end:], '"')
		if quote < 0 {
			return nil, text
		}
		end += quote
		escapes := 0
		for escapes < end && value[end-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return value[:end], value[end+1:]
		}
	}
}
