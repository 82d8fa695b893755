package pages

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/web/app"
)

// projectName also takes a repository's address, which is what people have on the clipboard.
func projectName(field string) string {
	field = strings.TrimSpace(field)
	if u, err := url.Parse(field); err == nil && u.Host != "" {
		field = u.Path
	}
	parts := strings.Split(strings.Trim(strings.TrimPrefix(field, "github.com/"), "/"), "/")
	return strings.TrimSuffix(strings.Join(parts[:min(2, len(parts))], "/"), ".git")
}

// guessProject names the project whose modules match the program's own, or
// else the repository that those name. A dependency's frames never decide it.
// learnt says that only earlier crashes tie the project to those modules.
func guessProject(reading *ingest.Reading, projects []app.Scope) (name string, learnt bool) {
	var own []string
	for _, c := range reading.Crashes() {
		modules := c.Modules()
		own = append(own, modules...)
		if site := c.Site(nil); len(modules) == 0 && site >= 0 {
			own = append(own, c.Frames[site].Package())
		}
	}
	for _, module := range own {
		longest := 0
		for _, p := range privateFirst(projects) {
			for i, prefix := range append([]string{"github.com/" + p.Name}, p.OwnModules()...) {
				if len(prefix) > longest && (under(module, prefix) || under(prefix, module)) {
					name, longest = p.Name, len(prefix)
					learnt = i > 0 && len(p.Modules) == 0 && !under(module, "github.com/"+p.Name)
				}
			}
		}
		if name != "" {
			return name, learnt
		}
	}
	for _, module := range own {
		if strings.HasPrefix(module, "github.com/") && strings.Count(module, "/") >= 2 {
			return projectName(module), false
		}
	}
	return "", false
}

// privateFirst orders projects so that a tie never goes to a public one.
func privateFirst(projects []app.Scope) []app.Scope {
	isPublic := func(p app.Scope) bool { return p.Public }
	isPrivate := func(p app.Scope) bool { return !p.Public }
	return append(slices.DeleteFunc(slices.Clone(projects), isPublic), slices.DeleteFunc(slices.Clone(projects), isPrivate)...)
}

func under(module, prefix string) bool {
	return strings.HasPrefix(strings.ToLower(module)+"/", strings.ToLower(strings.TrimSuffix(prefix, "/"))+"/")
}

// likelyProject returns the project that a name which does not exist may have been meant for, if any.
func likelyProject(name, guess string, projects []app.Scope) (likely app.Scope) {
	const maxSlips = 2
	if strings.EqualFold(name, guess) {
		return likely
	}
	fewest := maxSlips + 1
	for _, p := range privateFirst(projects) {
		slips := levenshtein.ComputeDistance(strings.ToLower(p.Name), strings.ToLower(shorten(name, 200)))
		if strings.EqualFold(path.Base(p.Name), path.Base(name)) {
			slips = min(slips, maxSlips)
		}
		if slips < fewest && (likely.Project == nil || likely.Public == p.Public) {
			likely, fewest = p, slips
		}
	}
	if likely.Project != nil || guess == "" {
		return likely
	}
	if at := slices.IndexFunc(projects, func(p app.Scope) bool { return p.Name == guess }); at >= 0 {
		return projects[at]
	}
	return app.Scope{Project: &store.Project{Name: guess}}
}

// withVisibility names a project, and says so if it is public.
func withVisibility(p *store.Project) string {
	if p.Public {
		return p.Name + " (public)"
	}
	return p.Name
}
