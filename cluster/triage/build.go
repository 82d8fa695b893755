package triage

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/internal/version"
)

// Build is a version or commit that trusted reports from the default branch have named.
type Build struct {
	// Component is the service that named it, if that is known.
	Component string
	// Name is its version as stated, or else its commit.
	Name      string
	FirstSeen time.Time
}

// component prefers the one in the version's own form.
func (b Build) component() string {
	own, _ := version.Split(b.Name)
	return cmp.Or(own, b.Component)
}

// isPlain reports whether a name is an ordered version that does not say whose it is.
func isPlain(name string) bool {
	component, _ := version.Split(name)
	return component == "" && version.Ordered(name)
}

// sameName also knows a commit by its start.
func sameName(a, b string) bool {
	return version.Same(a, b) || sameCommit(a, b)
}

func sameCommit(a, b string) bool {
	isCommit := version.IsCommit(a) && version.IsCommit(b) && strings.ContainsAny(a+b, "abcdef")
	return isCommit && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a))
}

// Services holds the plain versions that each of a project's services has been seen in.
// Services that are built from one tag share their versions. Others are components, with a series each.
type Services map[string]map[string]bool

// ServicesOf sorts builds by their service.
func ServicesOf(builds ...[]Build) Services {
	services := Services{}
	for _, b := range slices.Concat(builds...) {
		if b.Component == "" || !isPlain(b.Name) {
			continue
		}
		if services[b.Component] == nil {
			services[b.Component] = map[string]bool{}
		}
		services[b.Component][b.Name] = true
	}
	return services
}

// together reports whether two services are released as one: most of the versions of
// the one that has fewer are the other's too. One in common may be chance, since many start at v1.0.0.
func (s Services) together(a, b string) bool {
	shared := 0
	for v := range s[a] {
		if s[b][v] {
			shared++
		}
	}
	return version.SameComponent(a, b) || 2*shared > min(len(s[a]), len(s[b]))
}

// Name returns a build's name, with its service before it if that service's versions run apart from another's.
func (s Services) Name(b Build) string {
	for other := range s {
		if !s.together(b.Component, other) {
			return version.Qualify(b.Component, b.Name)
		}
	}
	return b.Name
}

// sameSeries reports whether two builds are of one component, as far as anything tells.
func (s Services) sameSeries(a, b Build) bool {
	x, y := a.component(), b.component()
	if x != a.Component || y != b.Component { // a version names its own
		return version.SameComponent(x, y)
	}
	return x == "" || y == "" || s.together(x, y)
}
