package triage

import (
	"cmp"
	"slices"

	"github.com/dejapanic/dejapanic/internal/version"
)

// AskHistory puts to a repository the questions that can tell whether the build of a crash has a
// cluster's fix. contains says whether a build descends from a commit or a tag.
func AskHistory(c *Cluster, s Crash, contains func(fix, build string) FixState) FixState {
	byVersion := StateOf(version.HasFix(s.versionFor(c), c.FixedIn))
	if c.FixCommit == "" && (byVersion != FixUnknown || s.commit() == "") {
		return FixUnknown // tags would only repeat what the names say
	}
	for _, build := range s.namesInHistory() {
		state := FixUnknown
		if c.FixCommit != "" {
			state = contains(c.FixCommit, build)
			if state == FixUnknown {
				continue
			}
		}
		// A backport or a squash is another commit, so a build that descends from a release with the fix has it too.
		for _, release := range s.releasesToAsk(c, byVersion) {
			if state == HasFix {
				break
			}
			if answer := contains(release, build); answer != LacksFix {
				state = answer
			}
		}
		return state
	}
	return FixUnknown
}

func (s Crash) commit() string { return cmp.Or(s.Commit, version.Commit(s.Version)) }

// namesInHistory lists what the repository may call a crash's build. A plain
// tag is not that of a service whose versions run apart from the others'.
func (s Crash) namesInHistory() []string {
	switch {
	case s.commit() != "":
		return []string{s.commit()}
	case version.IsCommit(s.Version) && !version.Ordered(s.Version):
		return []string{s.Version}
	case !version.Ordered(s.Version):
		return nil
	}
	name := ServicesOf(s.Evidence.Seen, s.Evidence.Crashed, []Build{s.Build()}).Name(s.Build())
	return slices.Compact([]string{name, version.Qualify(s.Component, s.Version)})
}

// releasesToAsk returns those of a fix's releases that may hold it as another commit than the one named.
func (s Crash) releasesToAsk(c *Cluster, byVersion FixState) (releases []string) {
	own := s.Build().component()
	for _, release := range c.FixedIn {
		component, _ := version.Split(release)
		if !version.Ordered(release) || component != "" && !version.SameComponent(component, own) {
			continue
		}
		isBackport := slices.ContainsFunc(c.FixedIn, func(other string) bool { return version.Newer(other, release) })
		switch byVersion {
		case HasFix:
			if has, _ := version.HasFix(s.versionFor(c), []string{release}); has {
				releases = append(releases, release)
			}
		case FixUnknown:
			if isBackport || c.FixCommit == "" {
				releases = append(releases, release)
			}
		}
	}
	return releases
}
