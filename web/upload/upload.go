package upload

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/archive"
	"github.com/dejapanic/dejapanic/internal/problem"
)

const (
	// A sender may fall silent for this long, and past that must average slowestRate.
	silence     = 30 * time.Second
	slowestRate = 16 << 10 // bytes a second
	// answerTime is what storing and answering may take once the log is read.
	answerTime = 2 * time.Minute
)

// Upload is one request's body and its places in the gate. Its errors are problems.
type Upload struct {
	gate    *Gate
	tiers   []tier
	held    int
	limit   int64
	request *http.Request
	conn    *http.ResponseController

	// tooLarge, if set, replaces the usual words for a log past the limit.
	tooLarge error

	start    time.Time
	received int64

	opener archive.Opener
	logs   ingest.Logs
}

// Open admits a request. The caller closes the upload when it has answered.
func (g *Gate) Open(w http.ResponseWriter, r *http.Request, trusted bool) (*Upload, error) {
	u := g.newUpload(w, r, trusted)
	if err := u.CheckLength(); err != nil {
		return nil, err
	}
	return u, u.grow(0)
}

// OpenForm is like Open, but leaves CheckLength to the caller, who can then save the form's first fields.
func (g *Gate) OpenForm(w http.ResponseWriter, r *http.Request, trusted bool) (*Upload, error) {
	u := g.newUpload(w, r, trusted)
	return u, u.grow(0)
}

func (g *Gate) newUpload(w http.ResponseWriter, r *http.Request, trusted bool) *Upload {
	u := &Upload{gate: g, tiers: g.strangers, limit: StrangerLimit, request: r, conn: http.NewResponseController(w), start: time.Now()}
	if trusted {
		u.tiers, u.limit = g.trusted, TrustedLimit
	}
	u.opener = archive.Opener{Allow: u.grow, Visit: u.logs.AddFile}
	return u
}

// CheckLength refuses a request that says it is over the limit.
func (u *Upload) CheckLength() error {
	if u.request.ContentLength > u.limit {
		return cmp.Or(u.tooLarge, tooLarge(u.limit))
	}
	return nil
}

// Close gives back the upload's places.
func (u *Upload) Close() error {
	for ; u.held > 0; u.held-- {
		<-u.tiers[u.held-1].places
	}
	return nil
}

// Read reads the body as it was sent.
func (u *Upload) Read(p []byte) (int, error) {
	deadline := u.start.Add(silence + time.Duration(u.received/slowestRate)*time.Second)
	if quiet := time.Now().Add(silence); quiet.Before(deadline) {
		deadline = quiet
	}
	// A writer without deadlines, as in tests, needs none.
	_ = u.conn.SetReadDeadline(deadline)
	_ = u.conn.SetWriteDeadline(deadline.Add(answerTime))
	n, err := u.request.Body.Read(p)
	u.received += int64(n)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return n, problem.New(http.StatusRequestTimeout, "the log stopped arriving after %d bytes, and nothing was stored: send it again", u.received)
	case err != nil && err != io.EOF:
		return n, problem.New(http.StatusBadRequest, "the log was cut off after %d bytes, and nothing was stored: send it again", u.received)
	}
	if refusal := u.grow(u.received); refusal != nil {
		return 0, refusal
	}
	return n, err
}

// grow takes the places that an upload of this size needs.
func (u *Upload) grow(size int64) error {
	if size > u.limit {
		return cmp.Or(u.tooLarge, tooLarge(u.limit))
	}
	for u.held < len(u.tiers) && size >= u.tiers[u.held].from {
		began := time.Now()
		select {
		case u.tiers[u.held].places <- struct{}{}:
			u.held++
		case <-time.After(u.gate.patience):
			return ErrBusy
		case <-u.request.Context().Done():
			return ErrBusy
		}
		u.start = u.start.Add(time.Since(began)) // the wait is not the sender's fault
	}
	return nil
}
