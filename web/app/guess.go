package app

import (
	"context"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/web/auth"
)

// CheckGuess refuses to publish a report on a guess. If its project was only inferred and is public, and the
// sender could have meant a private one, they have to name it.
func (a *App) CheckGuess(ctx context.Context, guessed Scope) error {
	if !guessed.Public || !auth.UserOf(ctx).SignedIn() {
		return nil
	}
	projects, err := a.Projects(ctx)
	if err != nil || !slices.ContainsFunc(projects, func(p Scope) bool { return !p.Public && p.Access.Has(auth.Submit) }) {
		return err
	}
	return PublicGuess(guessed.Name)
}

// PublicGuess is that refusal.
func PublicGuess(project string) error {
	return problem.Conflict("this seems to be from %s, which is public, so anyone could read it there. Nothing was stored: name the project", project)
}

// VisibleModules returns those of a project's own modules that the user may see. A guess may
// come from a crash that went to the wrong project, so only the team sees any but its repository's.
func (s Scope) VisibleModules() []string {
	if len(s.Modules) > 0 || s.SeesLabels() {
		return s.OwnModules()
	}
	own := strings.ToLower("github.com/" + s.Name + "/")
	return slices.DeleteFunc(slices.Clone(s.GuessedModules), func(module string) bool { return !strings.HasPrefix(strings.ToLower(module)+"/", own) })
}
