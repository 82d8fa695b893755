package unwrap

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
)

// Field is a string in a JSON or logfmt record.
type Field struct {
	Key        string // in a JSON array, the array's
	Raw        string // still escaped
	start, end int    // of the value in its line, with its quotes
}

// Value returns the field's text.
func (f Field) Value() string { return Unquote(f.Raw) }

// Fields yields the strings of a line of JSON or logfmt. It asks for no valid
// record, since a paste may have a prefix, be cut or be one line of many.
func Fields(s string) iter.Seq[Field] {
	return func(yield func(Field) bool) {
		key, named := "", ""
		for i := 0; i < len(s); i++ {
			field := Field{Key: key, start: i}
			switch s[i] {
			case '"':
				i = closingQuote(s, i+1)
				field.Raw, field.end = s[field.start+1:i], min(i+1, len(s))
				if next := strings.TrimLeft(s[field.end:], " "); field.start > 0 && s[field.start-1] == '=' {
					key = ""
				} else if strings.HasPrefix(next, ":") {
					key = field.Raw
					continue
				}
			case '=':
				start := strings.LastIndexAny(s[:i], " \t=[") + 1
				key = s[start:i]
				if strings.HasPrefix(s[i+1:], `"`) {
					continue
				}
				raw, _, _ := strings.Cut(s[i+1:], " ")
				if start > 0 && s[start-1] == '[' { // each field is in brackets
					raw = strings.TrimSuffix(raw, "]")
				}
				field = Field{Key: key, Raw: raw, start: i + 1, end: i + 1 + len(raw)}
				i, key = field.end-1, ""
			default:
				continue
			}
			// OpenTelemetry has a list of attributes, each with a field for its key and one for its value.
			switch {
			case field.Key == "key" || field.Key == "Key":
				named = field.Raw
			case named != "" && (field.Key == "stringValue" || field.Key == "Value" || field.Key == "value"):
				field.Key, named = named, ""
			}
			if !yield(field) {
				return
			}
		}
	}
}

func closingQuote(s string, i int) int {
	for ; i < len(s) && s[i] != '"'; i++ {
		if s[i] == '\\' {
			i++
		}
	}
	return min(i, len(s))
}

// holdsStack reports whether a field has several lines of a traceback.
func (f Field) holdsStack() bool {
	if !hasLocation(f.Raw) && !strings.Contains(f.Raw, `]:\n`) {
		return false
	}
	if strings.Contains(f.Raw, `\n`) {
		return strings.Contains(strings.TrimSuffix(f.Value(), "\n"), "\n")
	}
	return isRunOn(f.Raw)
}

// holdsLine reports whether a field is a line that only a traceback has, perhaps
// in another record. A location with no offset needs a name in the record above.
func (f Field) holdsLine(above []string) bool {
	if header, _ := traceline.FindHeader(f.Raw); header.Kind == traceline.Header {
		return true
	}
	if strings.Contains(f.Raw, `.go\"`) && strings.Contains(f.Raw, `[{\"`) { // a record with a list of frames
		return true
	}
	if !hasLocation(f.Raw) {
		return false
	}
	if strings.Contains(f.Raw, "+0x") || strings.Contains(f.Raw, `\"`) && strings.Contains(f.Raw, `\\t`) {
		return true
	}
	if traceline.Read(strings.TrimSpace(f.Value())).Kind != traceline.Location {
		return false
	}
	for other := range Fields(strings.Join(above, " ")) {
		if other.Key != f.Key {
			continue
		}
		if call, _ := traceline.ReadSymbol(strings.TrimSpace(other.Value())); call.Kind == traceline.Call && !hasLocation(call.Text) {
			return true
		}
	}
	return strings.Contains(f.Raw, `\t`) || strings.Contains(f.Raw, "  ") || strings.Contains(f.Raw, "#011")
}

// endsLineOfCrash reports whether a field is a line with its newline, as Docker keeps it, that
// tells of a crash. Frames in other layouts have no header or offset to show that.
func (f Field) endsLineOfCrash() bool {
	return strings.HasSuffix(f.Raw, `\n`) && (strings.Contains(f.Raw, ".go") || strings.Contains(f.Raw, "panic"))
}

func hasStackField(record string) bool {
	for field := range Fields(record) {
		if field.holdsStack() {
			return true
		}
	}
	return false
}

// sourceKeys name the fields that tell whose line a record is.
var sourceKeys = []string{"Package", "pod", "pod_name", "podName", "container", "container_name", "containerName", "CONTAINER_NAME", "_PID", "logStreamName"}

// openLineRecords replaces the records of a log that has one for each line by those lines.
func openLineRecords(p *page) bool {
	if !strings.Contains(p.text, `"`) {
		return false
	}
	format, found := learnRecords(p.lines)
	if !found {
		return false
	}
	opened := format.open(p.lines, p.recordIndex)
	p.text, p.recordIndex = strings.Join(opened.texts(), "\n"), opened.recordIndex()
	return true
}

func openStackFields(p *page) bool {
	if !strings.Contains(p.text, `"`) {
		return false
	}
	opened := map[int][]stackRecord{}
	for i, s := range p.lines {
		if strings.Contains(s, `"`) && hasLocation(s) {
			if records := openStacks(s); records != nil {
				opened[i] = records
			}
		}
	}
	if len(opened) == 0 {
		return false
	}
	fresh := recordIndex{}
	for i, s := range p.lines {
		outer := p.recordIndex.take(s)
		if opened[i] == nil {
			fresh.add(s, outer)
			continue
		}
		var texts []string
		for _, r := range opened[i] {
			fresh.add(r.stacks, &Record{Text: r.rest, Outer: outer})
			texts = append(texts, r.rest+r.stacks)
		}
		p.lines[i] = strings.Join(texts, "\n")
	}
	p.text, p.recordIndex = strings.Join(p.lines, "\n"), fresh
	return true
}

// A stackRecord is a record's stacks, each after a newline, and the rest of it, which may hold their message.
type stackRecord struct{ rest, stacks string }

// openStacks takes the stacks out of the records in a line. It returns nil if there are none.
func openStacks(s string) (records []stackRecord) {
	var rest, stacks strings.Builder
	done := 0
	openedKey := ""
	for field := range Fields(s) {
		// Ansible gives a stream twice: as a string, and then as a list of its lines.
		if done > 0 && field.Key == openedKey+"_lines" {
			rest.WriteString(s[done:field.start] + `""`)
			done = field.end
			continue
		}
		// An unclosed quote may be prose's, and the first piece of a long line ends in one.
		if !field.holdsStack() || field.Key == "" && !strings.Contains(field.Raw, `\n`) {
			continue
		}
		between := s[done:field.start]
		if end := recordEnd(between); done > 0 && end > 0 {
			records = append(records, stackRecord{rest.String() + between[:end], stacks.String()})
			between = between[end:]
			rest.Reset()
			stacks.Reset()
		}
		rest.WriteString(between + `""`)
		stacks.WriteString("\n" + field.Value())
		done, openedKey = field.end, field.Key
	}
	if done == 0 {
		return nil
	}
	return append(records, stackRecord{rest.String() + s[done:], stacks.String()})
}

// recordEnd finds where one record ends and the next starts in the JSON between
// two fields: at the outermost bracket that closes. It returns 0 if they are of one record.
func recordEnd(between string) (end int) {
	depth, lowest := 0, 0
	for i := 0; i < len(between); i++ {
		switch between[i] {
		case '"':
			i = closingQuote(between, i+1)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth < lowest {
				lowest, end = depth, i+1
			}
		}
	}
	if depth == lowest { // no other record has opened
		return 0
	}
	return end
}

// A recordFormat describes a log that has a record for each line of a traceback.
type recordFormat struct {
	key        string
	firstKey   string // all its records start with this one, even those with no line
	terminated bool   // a whole line ends in a newline, so others are pieces
	indented   bool   // a record takes several lines
}

// maxRecordLines is how many lines an indented record may take.
const maxRecordLines = 8

func learnRecords(lines []string) (recordFormat, bool) {
	for i, s := range lines {
		if !strings.Contains(s, `"`) || !strings.Contains(s, ".go") && !strings.Contains(s, "goroutine ") && !strings.Contains(s, "panic") {
			continue
		}
		for field := range Fields(s) {
			closed := field.end-field.start == len(field.Raw)+2
			isLine := field.holdsLine(lines[max(0, i-maxRecordLines):i]) || field.endsLineOfCrash()
			if closed && isLine && !field.holdsStack() {
				if hasStackField(s) { // the next pass opens that
					break
				}
				l := recordFormat{key: field.Key, firstKey: firstKey(s), indented: strings.HasPrefix(strings.TrimLeft(s, " \t>"), `"`)}
				l.terminated = l.mostlyTerminated(lines[max(0, i-8):min(i+sampleSize, len(lines))])
				return l, true
			}
		}
	}
	return recordFormat{}, false
}

func (l recordFormat) mostlyTerminated(lines []string) bool {
	values, terminated := 0, 0
	for _, s := range lines {
		for field := range Fields(s) {
			if field.Key != l.key || isTimestamp(field.Raw) {
				continue
			}
			values++
			if strings.HasSuffix(field.Value(), "\n") {
				terminated++
			}
		}
	}
	return terminated*8 > values
}

func (l recordFormat) open(lines []string, outer recordIndex) *streams {
	streams := new(streams)
	for _, s := range lines {
		var values []string
		var last Field
		hasStack, record := false, outer.take(s)
		source, structure := "", l.indented && strings.IndexAny(strings.TrimLeft(s, " \t>"), `"{}[]`) == 0
		for field := range Fields(s) {
			if field.Key == l.key && !isTimestamp(field.Raw) {
				values, last = append(values, field.Value()), field
			} else if slices.Contains(sourceKeys, field.Key) {
				source += field.Raw
			} else if field.holdsStack() {
				hasStack = true
			}
		}
		if values == nil {
			values = byteArray(s, l.key)
		}
		// A record of another log stays as it is, for a later pass.
		if hasStack || values == nil && s != "" && !structure && (!strings.HasPrefix(s, `{"`) || !l.isOwn(s)) {
			streams.write(streams.last, held{s + "\n", record})
			continue
		}
		if len(values) == 1 && hasLocation(last.Raw) { // with several values, the other fields may belong to any of them
			record = &Record{Text: s[:last.start] + `""` + s[last.end:], Outer: record}
		}
		for _, value := range values {
			if !l.terminated {
				value = strings.TrimSuffix(value, "\n") + "\n"
			}
			streams.write(source, held{value, record})
		}
	}
	return streams
}

func (l recordFormat) isOwn(record string) bool { return firstKey(record) == l.firstKey }

func firstKey(record string) string {
	_, rest, _ := strings.Cut(record, `"`)
	key, _, _ := strings.Cut(rest, `"`)
	return key
}

// isTimestamp recognises the nanoseconds that stand beside each line in an array.
func isTimestamp(s string) bool { return len(s) > 12 && strings.Trim(s, "0123456789") == "" }

// byteArray reads a string that journald wrote as numbers, as it does when there are colours in it.
func byteArray(s, key string) []string {
	_, rest, found := strings.Cut(s, `"`+key+`":[`)
	if !found {
		return nil
	}
	numbers, _, _ := strings.Cut(rest, "]")
	var text []byte
	for number := range strings.SplitSeq(numbers, ",") {
		c, err := strconv.ParseUint(strings.TrimSpace(number), 10, 8)
		if err != nil {
			return nil
		}
		text = append(text, byte(c))
	}
	return []string{string(text)}
}

// streams gathers text by its source, in the order of the sources' first appearance.
type streams struct {
	last     string
	order    []*stream
	bySource map[string]*stream
}

type stream struct {
	text    strings.Builder
	located []held // the pieces that have a location
}

func (s *streams) write(source string, piece held) {
	to := s.bySource[source]
	if to == nil {
		if s.bySource == nil {
			s.bySource = map[string]*stream{}
		}
		to = new(stream)
		s.bySource[source], s.order = to, append(s.order, to)
	}
	s.last = source
	to.text.WriteString(piece.text)
	if hasLocation(piece.text) {
		to.located = append(to.located, piece)
	}
}

func (s *streams) texts() []string {
	texts := make([]string, len(s.order))
	for i, stream := range s.order {
		texts[i] = strings.TrimSuffix(stream.text.String(), "\n")
	}
	return texts
}

func (s *streams) recordIndex() recordIndex {
	h := recordIndex{}
	for _, stream := range s.order {
		for _, piece := range stream.located {
			h.add(piece.text, piece.record)
		}
	}
	return h
}
