package maintain

import (
	"context"
	"errors"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/kept"
)

// Upgrade teaches the clusters of an earlier release the signatures that their
// samples have today. It moves nothing, and is quick enough to run before any report is taken.
func (s *Service) Upgrade(ctx context.Context) error {
	if must, err := s.db.MustSignAgain(ctx); err != nil || !must {
		return err
	}
	return s.eachProject(ctx, s.signSamplesAgain)
}

// FinishUpgrade is Upgrade for every crash whose text is kept, and can run beside
// a server. It can be stopped and run again. After it, neither has anything to do.
func (s *Service) FinishUpgrade(ctx context.Context) error {
	if must, err := s.db.MustSignAgain(ctx); err != nil || !must {
		return err
	}
	err := s.eachProject(ctx, func(ctx context.Context, p *store.Project) error {
		if err := (&regrouping{db: s.db, projectID: p.ID, stay: true}).readAgain(ctx); err != nil {
			return err
		}
		return s.db.Update(ctx, p.ID, func(tx *store.Tx) error { return guessModulesAgain(ctx, tx) })
	})
	if err != nil {
		return err
	}
	return s.db.RecordSignedAgain(ctx)
}

func (s *Service) eachProject(ctx context.Context, do func(context.Context, *store.Project) error) error {
	projects, err := s.db.Projects(ctx)
	for _, p := range projects {
		if err := do(ctx, p); err != nil && !errors.Is(err, store.ErrNotFound) { // else it was deleted meanwhile
			return err
		}
	}
	return err
}

// signSamplesAgain reads only the signatures' samples, whose text retention keeps.
func (s *Service) signSamplesAgain(ctx context.Context, p *store.Project) error {
	r := &regrouping{db: s.db, projectID: p.ID, stay: true}
	for after := int64(0); ; {
		signatures, err := s.db.SignaturesAfter(ctx, p.ID, after, regroupStep)
		if err != nil || len(signatures) == 0 {
			return err
		}
		var samples []rereading
		var textless []*store.Signature
		for _, g := range signatures {
			if g.Retired {
				continue
			}
			today, err := r.readSample(ctx, p, g)
			if err != nil {
				return err
			}
			if today == nil {
				textless = append(textless, g)
			} else if today.Row.Signature != g.Value {
				samples = append(samples, rereading{g.Sample, today})
			}
		}
		if err := errors.Join(eachLocked(ctx, r, samples, r.save), eachLocked(ctx, r, textless, signFingerprintAgain)); err != nil {
			return err
		}
		after = signatures[len(signatures)-1].ID
	}
}

// readSample returns nil if a signature's sample is gone, or no longer reads as a whole crash.
func (r *regrouping) readSample(ctx context.Context, p *store.Project, g *store.Signature) (*ingest.Signed, error) {
	reports, err := r.db.ReportsByID(ctx, p.ID, []string{g.Sample.Report})
	if len(reports) == 0 {
		return nil, err
	}
	report := reports[0]
	text, err := r.db.ReportText(ctx, report.ID)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	c, err := kept.Crash(report, text, g.Sample.Index)
	if err != nil || c == nil || c.Incomplete() {
		return nil, err
	}
	return r.prepareAgain(ctx, p, c, report, report.Crashes[g.Sample.Index])
}

// signFingerprintAgain files a stored fingerprint under today's signature too.
func signFingerprintAgain(ctx context.Context, tx *store.Tx, listed *store.Signature) error {
	g, err := tx.Signature(ctx, tx.Project.ID, listed.Value) // it may have moved since it was listed
	if err != nil {
		return err
	}
	g.Value = g.Fingerprint.Signature()
	if _, err := tx.Signature(ctx, tx.Project.ID, g.Value); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return tx.AddSignature(ctx, g)
}
