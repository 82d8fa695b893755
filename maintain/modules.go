package maintain

import (
	"context"
	"slices"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/version"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
)

// maxSamplesGuessed bounds a search for a module that no sample shows any more.
const maxSamplesGuessed = 2000

// guessModulesAgain keeps only those of a project's guessed modules that a trusted sample still shows, and adds any that they show instead.
func guessModulesAgain(ctx context.Context, tx *store.Tx) error {
	p := tx.Project
	var guessed []string
	isLost := func(module string) bool { return !slices.Contains(guessed, module) }
	for after, read := int64(0), 0; slices.ContainsFunc(p.GuessedModules, isLost) && read < maxSamplesGuessed; read += regroupStep {
		signatures, err := tx.SignaturesAfter(ctx, p.ID, after, regroupStep)
		if err != nil {
			return err
		}
		for _, g := range signatures {
			if g.SampleRank == store.SampleTrusted && !g.Retired {
				sample := ingest.Signed{Fingerprint: g.Fingerprint, Frames: g.Frames}
				guessed = ingest.WithGuesses(guessed, sample.OwnModules(&store.Project{Name: p.Name}))
			}
			after = g.ID
		}
		if len(signatures) < regroupStep {
			break
		}
	}
	if !slices.ContainsFunc(p.GuessedModules, isLost) {
		return nil
	}
	edited, err := tx.EditProject(ctx, p.ID, func(p *store.Project) { p.GuessedModules = guessed })
	if err == nil {
		tx.Project = edited
	}
	return err
}

// isDependencysVersion reports whether a crash's stored version was read from a dependency's path:
// that of a closure which bears the program's name, or of a module that was wrongly guessed to be the project's.
func isDependencysVersion(p *store.Project, c *parse.Crash, stored string) bool {
	own := append(c.Modules(), p.Modules...)
	return stored != "" && slices.ContainsFunc(c.Frames, func(f parse.Frame) bool {
		if _, v := f.Module(); version.Canonical(v) != stored || f.Own(append(own, "github.com/"+p.Name)) {
			return false
		}
		return f.Home != "" || len(own) > 0 && len(p.GuessedModules) > 0 && f.Own(p.GuessedModules)
	})
}
