package ingest

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/source"
	"github.com/dejapanic/dejapanic/store"
)

// sourceWait bounds what the source may add to a report's wait.
const sourceWait = 2 * time.Second

// askSource gives a report's crashes their statements, before the project is locked.
func (in *Ingester) askSource(ctx context.Context, p *store.Project, r *pendingReport) {
	if in.opts.Source == nil {
		return
	}
	ctx, cancel := in.db.Clock().WithTimeout(ctx, sourceWait)
	defer cancel()
	for _, c := range r.crashes {
		if c.fingerprint.Incomplete {
			continue
		}
		found, err := in.opts.Source(ctx, p, c.crash, c.fingerprint)
		if errors.Is(err, context.DeadlineExceeded) {
			err = errors.New("it took too long to read")
		}
		if err != nil {
			r.warn("Grouped without the source for now: " + err.Error() + ".")
			return
		}
		if found == nil {
			return
		}
		if found.Note != "" {
			r.warn(found.Note)
		}
		c.learn(found)
		in.db.Clip(&c.row)
	}
}

// learn adds to a crash what the source says of it.
func (c *pendingCrash) learn(found *source.Finding) {
	// Reasons are stored, and shown to people who may not read the code. They name a line instead.
	c.fingerprint.Statements = found.Unquoted()
	c.row.Signature, c.row.Code = c.fingerprint.Signature(), found.Code
	if c.row.Version != "" || c.sighting.Commit != "" || len(found.Builds) == 0 {
		return
	}
	c.row.Matches = found.Match()
	if !found.Unreleased {
		c.sighting.Releases = found.Releases()
	}
}

// stackSignature returns a signature without the part that stands for its statement.
func stackSignature(signature string) string {
	stack, _, _ := strings.Cut(signature, ".")
	return stack
}

func hasStatement(signature string) bool { return stackSignature(signature) != signature }
