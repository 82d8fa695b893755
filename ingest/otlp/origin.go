package otlp

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/dejapanic/dejapanic/ingest/join"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/internal/version"
)

// maxNesting is as deep as shippers put a field that we read, as in kubernetes.labels.app.
const maxNesting = 3

// fields yields the values in some maps. One in a nested map has a key such as "kubernetes.pod_name".
func fields(maps ...pcommon.Map) iter.Seq2[string, pcommon.Value] {
	return func(yield func(string, pcommon.Value) bool) {
		for _, m := range maps {
			if !yieldFields(m, "", 1, yield) {
				return
			}
		}
	}
}

func yieldFields(m pcommon.Map, prefix string, depth int, yield func(string, pcommon.Value) bool) bool {
	for key, value := range m.All() {
		if value.Type() != pcommon.ValueTypeMap {
			if !yield(prefix+key, value) {
				return false
			}
		} else if depth < maxNesting && !yieldFields(value.Map(), prefix+key+".", depth+1, yield) {
			return false
		}
	}
	return true
}

// scalar returns the text of a string, number or boolean.
func scalar(value pcommon.Value) string {
	switch value.Type() {
	case pcommon.ValueTypeStr, pcommon.ValueTypeInt, pcommon.ValueTypeDouble, pcommon.ValueTypeBool:
		return value.AsString()
	}
	return ""
}

// originOf reads the build and the labels from some attributes. What they leave open, the wider origin says.
func originOf(wider *join.Origin, trace pcommon.TraceID, maps ...pcommon.Map) *join.Origin {
	var (
		origin join.Origin
		labels label.Builder
		image  string
	)
	labels.Add(label.Trace, trace.String())
	for key, value := range fields(maps...) {
		switch key {
		case "service.version":
			release := version.ReadRelease(scalar(value))
			origin.Component, origin.Version, origin.Commit = release.Component, release.Version, cmp.Or(origin.Commit, release.Commit)
		case "vcs.ref.head.revision", "vcs.repository.ref.revision", "vcs.revision":
			if commit := scalar(value); version.IsCommit(commit) {
				origin.Commit = commit
			}
		case "container.image.tags", "container.image.tag":
			image = cmp.Or(imageVersion(value), image)
		default:
			// An SDK that was given no name makes one up.
			if name, ok := label.KeyOf(key); ok && !strings.HasPrefix(scalar(value), "unknown_service") {
				labels.Add(name, scalar(value))
			}
		}
	}
	origin.Labels = labels.Set()
	if origin == (join.Origin{}) && image == "" {
		return wider
	}
	labels.AddSet(wider.Labels)
	return &join.Origin{
		Component: cmp.Or(origin.Component, wider.Component), Version: cmp.Or(origin.Version, wider.Version, image),
		Commit: cmp.Or(origin.Commit, wider.Commit), Labels: labels.Set(),
	}
}

// imageVersion returns the most exact version among an image's tags, such as "latest", "1.2" and "1.2.3".
func imageVersion(tags pcommon.Value) (best string) {
	if tags.Type() != pcommon.ValueTypeSlice {
		if tag := version.ReadRelease(scalar(tags)).Version; version.Ordered(tag) {
			return tag
		}
		return ""
	}
	for _, tag := range tags.Slice().All() {
		if v := imageVersion(tag); len(v) > len(best) {
			best = v
		}
	}
	return best
}

// A resource is a service or a container. Most have no crash, so nothing is read of it until it is asked for.
type resource struct {
	attributes pcommon.Map
	hash       string
	read       *join.Origin
}

// name is the same for equal attributes in any order.
func (r *resource) name() string {
	if r.hash == "" {
		var pairs []string
		for key, value := range fields(r.attributes) {
			pairs = append(pairs, key+"="+scalar(value))
		}
		slices.Sort(pairs)
		r.hash = digest(pairs...)
	}
	return r.hash
}

func (r *resource) origin() *join.Origin {
	if r.read == nil {
		r.read = originOf(&join.Origin{}, pcommon.TraceID{}, r.attributes)
	}
	return r.read
}
