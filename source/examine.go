package source

import (
	"context"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/parse"
)

// Examination is what a repository shows of one crash.
type Examination struct {
	Located
	// Code is that of the frame at fault. It is nil unless the builds that fit agree on it.
	Code *Code
	// Hang explains a dump, with what the source shows of its locks. It is nil for any other crash.
	Hang *hang.Hang
}

// Examine locates a crash, reads its code, and explains it if it is a hang. The fingerprint gains the statement and the explanation.
// waits may name other dumps to compare with.
func (r *Repo) Examine(ctx context.Context, c *parse.Crash, f *cluster.Fingerprint, opts cluster.Options, waits hang.Options) (e Examination, err error) {
	if e.Located, err = r.Locate(ctx, c, f, opts); err != nil {
		return e, err
	}
	if len(e.Frames) > 0 {
		if e.Code, err = r.Code(ctx, e.Found, e.Frames[0]); err != nil {
			return e, err
		}
	}
	waits.Modules, waits.Code = e.Found.Modules, e.Found.Hang
	f.Statements, e.Hang = e.Found.Statements, f.Explain(c, waits)
	return e, nil
}
