package app

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/dejapanic/dejapanic/store"
)

// LikelyProject returns the project that a name which does not exist may have been meant for, if any.
func LikelyProject(name, guess string, projects []Scope) (likely Scope) {
	const maxSlips = 2
	if strings.EqualFold(name, guess) {
		return likely
	}
	fewest := maxSlips + 1
	for _, p := range PrivateFirst(projects) {
		slips := levenshtein.ComputeDistance(strings.ToLower(p.Name), strings.ToLower(name[:min(len(name), 200)]))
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
	if at := slices.IndexFunc(projects, func(p Scope) bool { return p.Name == guess }); at >= 0 {
		return projects[at]
	}
	return Scope{Project: &store.Project{Name: guess}}
}

// PrivateFirst orders projects so that a tie never goes to a public one.
func PrivateFirst(projects []Scope) []Scope {
	isPublic := func(p Scope) bool { return p.Public }
	isPrivate := func(p Scope) bool { return !p.Public }
	return append(slices.DeleteFunc(slices.Clone(projects), isPublic), slices.DeleteFunc(slices.Clone(projects), isPrivate)...)
}

// NewProjectNotice is for whoever creates a project by naming it, perhaps with a slip.
func (a *App) NewProjectNotice(ctx context.Context, name string) (string, error) {
	projects, err := a.Projects(ctx)
	if err != nil {
		return "", err
	}
	others := slices.DeleteFunc(projects, func(p Scope) bool { return strings.EqualFold(p.Name, name) })
	notice := fmt.Sprintf("There was no project %s, so it was created, as a private one.", name)
	if likely := LikelyProject(name, "", others); likely.Project != nil {
		notice += fmt.Sprintf(" Did you mean %s? If so, delete the new one in its settings.", likely.Name)
	}
	return notice, nil
}
