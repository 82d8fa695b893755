package maintain

import (
	"context"
	"errors"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/kept"
)

// resample gives a signature another sample, or deletes it if it has no crash left.
// Where no text is left, the next crash to come takes the sample's place.
func resample(ctx context.Context, tx *store.Tx, g *store.Signature) error {
	crash, rank, err := tx.BestCrash(ctx, g)
	if errors.Is(err, store.ErrNotFound) {
		counted, err := tx.SignatureIsCounted(ctx, g)
		if err != nil {
			return err
		}
		if !counted {
			return tx.DeleteSignature(ctx, g)
		}
		crash = &store.Crash{Kind: g.Fingerprint.Kind}
	} else if err != nil {
		return err
	}
	// The old sample's message may be why it was deleted, and titles are made from the fingerprint's message.
	g.Sample, g.SampleRank = crash.ID, rank
	g.Fingerprint.Message = messageOf(crash)
	g.Fingerprint.Version, g.Fingerprint.Commit = crash.Version, crash.Commit
	if rank > store.SampleWithoutText {
		if err := takeStack(ctx, tx, g); err != nil {
			return err
		}
	}
	return tx.SaveSignature(ctx, g)
}

// takeStack gives a signature its new sample's paths and lines.
func takeStack(ctx context.Context, tx *store.Tx, g *store.Signature) error {
	report, err := tx.Report(ctx, g.Sample.Report)
	if err != nil {
		return err
	}
	text, err := tx.ReportText(ctx, report.ID)
	if err != nil {
		return err
	}
	c, err := kept.Crash(report, text, g.Sample.Index)
	if err != nil || c == nil {
		return err
	}
	g.Frames, g.OtherFrames = c.Frames, store.OtherFrames(c)
	g.Fingerprint.Resample(c)
	return nil
}

// messageOf returns as much of a crash's message as a fingerprint keeps.
func messageOf(c *store.Crash) string {
	return cluster.NewFingerprint(&parse.Crash{Kind: c.Kind, Message: c.Message}).Message
}
