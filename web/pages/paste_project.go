package pages

import (
	"net/url"
	"strings"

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
		for _, p := range app.PrivateFirst(projects) {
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

func under(module, prefix string) bool {
	return strings.HasPrefix(strings.ToLower(module)+"/", strings.ToLower(strings.TrimSuffix(prefix, "/"))+"/")
}

// withVisibility names a project, and says so if it is public.
func withVisibility(p *store.Project) string {
	if p.Public {
		return p.Name + " (public)"
	}
	return p.Name
}
