package ingest

import "time"

// goAnnounced is earlier than any Go crash.
var goAnnounced = time.Date(2009, time.November, 10, 0, 0, 0, 0, time.UTC)

// clockSlack is how far a sender's clock may lag before its crash is taken for an old one.
const clockSlack = time.Minute

// date returns when a crash happened, given the time in its own log, if any. A clock that cannot be right gives now.
func (s *Submission) date(logged, now time.Time) time.Time {
	at := s.At
	if at.IsZero() && s.Trusted {
		at = logged
		if at.IsZero() {
			at = s.DefaultAt
		}
	}
	// An issue's time is GitHub's, and is compared with its other times.
	if at.Before(goAnnounced) || at.After(now) && s.Issue == nil {
		at = now
	}
	return at.UTC().Truncate(time.Millisecond)
}
