package source

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/internal/version"
)

// release finds the tag of a version, however that is spelled: "1.2.0+dirty" is v1.2.0, and "users@0.7.0" is users/v0.7.0.
func (r *Repo) release(name string) (Build, bool) {
	plain, _, _ := strings.Cut(name, "+")
	for _, is := range []func(Build) bool{
		func(b Build) bool { return b.Tag == name },
		func(b Build) bool { return version.Same(b.Tag, plain) },
	} {
		if i := slices.IndexFunc(r.releases, is); i >= 0 {
			return r.releases[i], true
		}
	}
	return Build{}, false
}

// named finds a build by its version or its commit.
func (r *Repo) named(ctx context.Context, name string) (b Build, found bool, err error) {
	if b, found := r.release(name); found {
		return b, true, nil
	}
	return r.resolve(ctx, cmp.Or(version.Commit(name), name))
}

// tagged gives a commit its tag, if it has one.
func (r *Repo) tagged(b Build) Build {
	if i := slices.IndexFunc(r.releases, func(release Build) bool { return release.Commit == b.Commit }); i >= 0 && b.Tag == "" {
		return r.releases[i]
	}
	return b
}

// pastAllTags reports whether a version is newer than every tag of its series, of which there are some.
func (r *Repo) pastAllTags(v string) (past bool) {
	for _, b := range r.releases {
		if version.Comparable(b.Tag, v) {
			if !version.Newer(v, b.Tag) {
				return false
			}
			past = true
		}
	}
	return past
}

// releasesFor returns the full releases that would ship a change to some files: those of a
// component, if one is named or the files lie in its folder, and otherwise all but other modules'.
func (r *Repo) releasesFor(component string, files []string) []Build {
	inFolder := func(folder string) bool {
		return slices.ContainsFunc(files, func(file string) bool { return strings.Contains("/"+file, "/"+folder+"/") })
	}
	var named, holding, shared []Build
	for _, b := range r.releases {
		if !version.IsRelease(b.Tag) {
			continue
		}
		switch of, _ := version.Split(b.Tag); {
		case of == "":
			shared = append(shared, b)
		case component != "" && version.SameComponent(of, component):
			named = append(named, b)
		case inFolder(of):
			holding = append(holding, b)
		case !slices.ContainsFunc(r.modules, func(m module) bool { return m.dir == path.Clean(of) }):
			shared = append(shared, b)
		}
	}
	// A project that tags all its modules at once is known by the plain tag.
	apart := slices.ContainsFunc(holding, func(b Build) bool {
		_, number := version.Split(b.Tag)
		return !slices.ContainsFunc(shared, func(plain Build) bool { return plain.Commit == b.Commit && plain.Tag == number })
	})
	switch {
	case named != nil:
		return named
	case apart:
		return holding
	case shared != nil:
		return shared
	}
	// Tags that are no versions have only their dates.
	unordered := slices.DeleteFunc(slices.Clone(r.releases), func(b Build) bool { return version.Ordered(b.Tag) })
	slices.SortStableFunc(unordered, func(a, b Build) int { return a.date.Compare(b.date) })
	return unordered
}

// firstRelease returns the lowest release that has something. Of several series it takes the earliest.
func firstRelease(releases []Build, has func(Build) bool) string {
	var first Build
	for _, b := range releases {
		if (first.Tag == "" || b.date.Before(first.date) && !version.Comparable(b.Tag, first.Tag)) && has(b) {
			first = b
		}
	}
	return first.Tag
}

// firstOfEach is firstRelease for each component. It is nil unless there are several.
func firstOfEach(releases []Build, has func(Build) bool) (tags []string) {
	byComponent := map[string][]Build{}
	for _, b := range releases {
		if component, _ := version.Split(b.Tag); component != "" {
			byComponent[component] = append(byComponent[component], b)
		}
	}
	for _, builds := range byComponent {
		if tag := firstRelease(builds, has); tag != "" && len(byComponent) > 1 {
			tags = append(tags, tag)
		}
	}
	slices.Sort(tags)
	return tags
}
