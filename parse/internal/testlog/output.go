package testlog

import (
	"bytes"
	"encoding/json"
	"strings"
)

// An output is the end of what one test has printed. Most tests pass, so it is decoded only when it is asked for.
type output struct {
	test, text []byte
	// errors is the start of the lines that go test has marked as errors, as the inside of a JSON string.
	errors []byte
	// escaped says that text is the inside of a JSON string.
	escaped bool
	// wanted says that its test has failed.
	wanted bool
}

const (
	// Without messages, only a fuzz test's input is looked for.
	maxOutputsWithoutMessages = 256 << 10
	// outputCost is about what an empty output takes, with its test's name.
	outputCost = 200
)

func (l *Log) outputOf(r *run, test []byte) *output {
	if r.latest != nil && bytes.Equal(r.latest.test, test) {
		return r.latest
	}
	r.fileLatest()
	r.latest = r.outputs[string(test)]
	if r.latest == nil {
		r.latest, l.spare = l.spare, nil
		if r.latest == nil {
			r.latest = &output{}
		}
		*r.latest = output{test: append(r.latest.test[:0], test...), text: r.latest.text[:0]}
		l.held += outputCost
	}
	return r.latest
}

func (r *run) fileLatest() {
	if o := r.latest; o != nil && r.outputs[string(o.test)] == nil {
		r.outputs[string(o.test)] = o
	}
	r.latest = nil
}

// print adds to a test's output, while there is room.
func (l *Log) print(r *run, test, text []byte, escaped bool) {
	limit := maxOutputs
	if !l.Messages {
		limit = maxOutputsWithoutMessages
	}
	if l.held > limit {
		return
	}
	o, lineEnd := l.outputOf(r, test), []byte(`\n`)
	l.held -= len(o.text)
	o.text, o.escaped = append(o.text, text...), escaped
	if !escaped {
		lineEnd = []byte("\n")
		o.text = append(o.text, '\n')
	}
	if len(o.text) > 2*maxOutput {
		_, kept, _ := bytes.Cut(o.text[len(o.text)-maxOutput:], lineEnd)
		o.text = append(o.text[:0], kept...)
	}
	l.held += len(o.text)
}

// printError adds to a test's errors, while there is room. They are kept apart, so that no later log pushes them out.
func (l *Log) printError(r *run, test, text []byte) {
	if !l.Messages || l.held > maxOutputs {
		return
	}
	if o := l.outputOf(r, test); len(o.errors) < maxOutput {
		o.errors = append(o.errors, text...)
		l.held += len(text)
	}
}

// forget drops the output of a test that has not failed.
func (l *Log) forget(r *run, test []byte) {
	o := r.outputs[string(test)]
	if r.latest != nil && bytes.Equal(r.latest.test, test) {
		o = r.latest
	}
	if o == nil || o.wanted {
		return
	}
	if o == r.latest {
		r.latest = nil
	}
	delete(r.outputs, string(test))
	l.held -= len(o.text) + len(o.errors) + outputCost
	if len(o.text) < outputCost {
		l.spare = o
	}
}

func (o *output) String() string {
	if o.escaped {
		return unescape(o.text)
	}
	return string(o.text)
}

// unescape reads the inside of a JSON string. One that is damaged is left as it is.
func unescape(text []byte) string {
	decoded := string(text)
	if strings.Contains(decoded, `\`) {
		_ = json.Unmarshal([]byte(`"`+decoded+`"`), &decoded)
	}
	return decoded
}
