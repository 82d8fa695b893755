package otlp

import (
	"regexp"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
)

// Shippers name a line's source as they like: log.file.path, kubernetes.pod_name, _SYSTEMD_UNIT, containerId.
// A field tells sources apart if its name has a word for a source, and none for what changes from line to line.
var (
	sourceWords = strings.Fields(`file filename filepath path stream iostream logstream tag source channel
		pod container docker namespace node host hostname machine instance replica task alloc allocation dyno
		pid procid process unit service app appname application job identifier`)
	lineWords = strings.Fields(`offset position line lineno number seq sequence cursor index count size bytes length record event message
		time timestamp timestamps date realtime monotonic uptime duration partial ordinal code caller function level
		http url request trace span`)
)

// streamKeys remembers which of a request's keys name a source.
type streamKeys map[string]bool

// streamName tells a record's log from the others of its resource.
func (known streamKeys) streamName(scope pcommon.InstrumentationScope, maps ...pcommon.Map) string {
	var pairs []string
	if scope.Name() != "" {
		pairs = append(pairs, "scope="+scope.Name())
	}
	for key, value := range fields(append(maps, scope.Attributes())...) {
		if _, ok := known[key]; !ok {
			known[key] = namesSource(key)
		}
		if known[key] {
			pairs = append(pairs, key+"="+scalar(value))
		}
	}
	slices.Sort(pairs)
	return strings.Join(pairs, "\n")
}

var keyWord = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

func namesSource(key string) bool {
	found := false
	for _, word := range keyWord.FindAllString(key, -1) {
		word = strings.ToLower(word)
		if slices.Contains(lineWords, word) {
			return false
		}
		found = found || slices.Contains(sourceWords, word)
	}
	return found
}
