package upload

import (
	"bytes"
	"net/http"

	"github.com/dejapanic/dejapanic/internal/problem"
)

// WholeLimit is the most that a body which is read whole may be, before and after decompression.
// It is what the OpenTelemetry Collector takes.
const WholeLimit = 20 << 20

// ReadWhole admits a request, and returns its body without its Content-Encoding.
// Unless that fails, the caller closes the upload when it has answered.
func (g *Gate) ReadWhole(w http.ResponseWriter, r *http.Request, trusted bool) ([]byte, *Upload, error) {
	u := g.newUpload(w, r, trusted)
	u.limit = min(u.limit, WholeLimit)
	u.tooLarge = problem.New(http.StatusRequestEntityTooLarge, "the body is over the limit of %d MiB after decompression: send smaller batches", u.limit>>20)
	body, err := u.readWhole()
	if err != nil {
		u.Close()
		return nil, nil, err
	}
	return body, u, nil
}

func (u *Upload) readWhole() ([]byte, error) {
	if err := u.CheckLength(); err != nil {
		return nil, err
	}
	if err := u.grow(0); err != nil {
		return nil, err
	}
	body, err := u.decoded()
	if err != nil {
		return nil, err
	}
	defer body.Close()
	// A stated length is believed only as far as the gate would let the body go unasked.
	const believed = 256 << 10
	whole := bytes.NewBuffer(make([]byte, 0, min(max(u.request.ContentLength, 0), believed)+bytes.MinRead))
	_, err = whole.ReadFrom(body)
	return whole.Bytes(), err
}
