package version

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A component is a service, command or nested module that has versions of its own.

// withComponent matches billing@0.9.3, billing/v0.9.3 and billing-v0.9.3.
var withComponent = regexp.MustCompile(`^(?:([\w.@/-]+)[@/:]([^@/:]+)|([A-Za-z][\w./-]*?)-(v?\d+\.\d.*))$`)

// notComponents are what people put before a project's own versions.
var notComponents = []string{"release", "releases", "tags", "refs/tags"}

// Split parts a name such as billing@0.9.3 into its component and its version. Most names have no component.
func Split(name string) (component, version string) {
	m := withComponent.FindStringSubmatch(name)
	if m == nil || readForm(name).ordered() {
		return "", name
	}
	component, version = m[1]+m[3], m[2]+m[4]
	switch {
	case !readForm(version).ordered():
		return "", name
	case slices.Contains(notComponents, component):
		return "", version
	}
	return component, version
}

// SameComponent reports whether two names are one component's. A tag may have its whole folder: services/billing.
func SameComponent(a, b string) bool {
	a, b = strings.ToLower(a), strings.ToLower(b)
	return a == b || a != "" && b != "" && (strings.HasSuffix(a, "/"+b) || strings.HasSuffix(b, "/"+a))
}

// Qualify puts a component before an ordered version that names none, as in billing@0.9.3.
func Qualify(component, v string) string {
	if b := read(v); component == "" || b.component != "" || !b.ordered() {
		return v
	}
	_, v = Split(v)
	return component + "@" + strings.TrimPrefix(v, "v")
}

// Spellings lists the ways in which a report or a tag may write a version, its own first.
func Spellings(v string) []string {
	component, rest := Split(v)
	all := []string{v}
	if !Ordered(v) {
		return all
	}
	prefixes := []string{""}
	if component != "" {
		prefixes = []string{component + "/", component + "@", component + "-"}
	}
	bare := strings.TrimPrefix(rest, "v")
	for _, prefix := range prefixes {
		for _, name := range []string{prefix + "v" + bare, prefix + bare} {
			if !slices.Contains(all, name) && Same(name, v) {
				all = append(all, name)
			}
		}
	}
	return all
}

// Span words some releases, each component's apart: "billing/v1.0.0, and users/v0.7.0 to users/v0.7.2".
func Span(releases []string) string {
	if slices.ContainsFunc(releases, IsRelease) {
		releases = slices.DeleteFunc(slices.Clone(releases), func(v string) bool { return !IsRelease(v) })
	}
	byComponent := map[string][]string{}
	for _, v := range releases {
		component, _ := Split(v)
		byComponent[component] = append(byComponent[component], v)
	}
	var spans []string
	for _, component := range slices.Sorted(maps.Keys(byComponent)) {
		if names := byComponent[component]; len(names) <= 2 {
			spans = append(spans, strings.Join(names, " and "))
		} else {
			spans = append(spans, names[0]+" to "+names[len(names)-1])
		}
	}
	return strings.Join(spans, ", and ")
}
