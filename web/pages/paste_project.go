package pages

import (
	"net/url"
	"path"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/dejapanic/dejapanic/ingest"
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
func guessProject(reading *ingest.Reading, projects []app.Scope) string {
	var own []string
	for _, c := range reading.Crashes() {
		modules := c.Modules()
		own = append(own, modules...)
		if site := c.Site(nil); len(modules) == 0 && site >= 0 {
			own = append(own, c.Frames[site].Package())
		}
	}
	for _, module := range own {
		best, longest := "", 0
		for _, p := range projects {
			for _, prefix := range append([]string{"github.com/" + p.Name}, p.OwnModules()...) {
				if len(prefix) > longest && (under(module, prefix) || under(prefix, module)) {
					best, longest = p.Name, len(prefix)
				}
			}
		}
		if best != "" {
			return best
		}
	}
	for _, module := range own {
		if strings.HasPrefix(module, "github.com/") && strings.Count(module, "/") >= 2 {
			return projectName(module)
		}
	}
	return ""
}

func under(module, prefix string) bool {
	return strings.HasPrefix(strings.ToLower(module)+"/", strings.ToLower(strings.TrimSuffix(prefix, "/"))+"/")
}

// likelyProject returns what the name of a project that does not exist may have been meant to be, or "".
func likelyProject(name, guess string, projects []app.Scope) string {
	const maxSlips = 2
	if strings.EqualFold(name, guess) {
		return ""
	}
	for _, p := range projects {
		sameRepo := strings.EqualFold(path.Base(p.Name), path.Base(name))
		if sameRepo || levenshtein.ComputeDistance(strings.ToLower(p.Name), strings.ToLower(shorten(name, 200))) <= maxSlips {
			return p.Name
		}
	}
	return guess
}
