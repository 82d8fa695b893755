package ingest

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/dejapanic/dejapanic/internal/redact"
	"github.com/dejapanic/dejapanic/store"
)

// setKeys hashes the sender's key together with what was sent, since senders
// reuse keys: an unset variable is enough. Strangers have keys of their own, so
// that none can shut out a CI job's report.
func (r *pendingReport) setKeys(key string, reading *Reading) {
	if key == "" {
		return
	}
	if r.live {
		r.report.Key = digest("live " + key)
		return
	}
	text := reading.Text()
	for _, c := range r.crashes {
		text += string(c.Row.Labels)
	}
	r.firstKey = digest(fmt.Sprintf("%t %s", r.report.Trusted, key))
	r.report.Key = digest(fmt.Sprintf("%s %q %q %q %q %s", r.firstKey, r.report.Version, r.report.Commit, r.report.Branch, r.report.URL, text))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// repeated returns the stored report that this one repeats, or nil.
func (r *pendingReport) repeated(byKey map[string]*store.Report) *store.Report {
	if earlier := byKey[r.report.Key]; earlier != nil {
		return earlier
	}
	// The first release's keys do not cover what was sent, so compare the stored crashes too.
	earlier := byKey[r.firstKey]
	if earlier == nil || len(r.crashes) == 0 || earlier.Version != r.report.Version || earlier.Commit != r.report.Commit || earlier.Branch != r.report.Branch {
		return nil
	}
	if !slices.EqualFunc(earlier.Crashes, r.crashes, sameCrash) {
		return nil
	}
	return earlier
}

func sameCrash(stored *store.Crash, c *pendingCrash) bool {
	a, b := stored.Site, c.Row.Site
	sameSite := a == nil && b == nil || a != nil && b != nil && a.Func == b.Func && a.Line == b.Line
	return sameSite && stored.Test == c.Row.Test && redact.String(stored.Message) == c.Row.Message
}
