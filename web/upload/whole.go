package upload

import (
	"bytes"
	"io"
	"net/http"

	"github.com/dejapanic/dejapanic/internal/problem"
)

// WholeLimit is the most that a body which is read whole may be, before and after decompression.
// It is what the OpenTelemetry Collector takes.
const WholeLimit = 20 << 20

// OpenDecoded admits a request, and returns its body without its Content-Encoding. The body's errors are problems.
// Unless it fails, the caller closes the body and then, when it has answered, the upload.
func (g *Gate) OpenDecoded(w http.ResponseWriter, r *http.Request, trusted bool) (io.ReadCloser, *Upload, error) {
	u := g.newUpload(w, r, trusted)
	u.limit = min(u.limit, WholeLimit)
	u.tooLarge = problem.New(http.StatusRequestEntityTooLarge, "the body is over the limit of %d MiB after decompression: send smaller batches", u.limit>>20)
	body, err := u.admit()
	if err != nil {
		u.Close()
		return nil, nil, err
	}
	return body, u, nil
}

func (u *Upload) admit() (io.ReadCloser, error) {
	if err := u.CheckLength(); err != nil {
		return nil, err
	}
	if err := u.grow(0); err != nil {
		return nil, err
	}
	return u.decoded()
}

// ReadWhole is [Gate.OpenDecoded] for a body that is needed at once.
func (g *Gate) ReadWhole(w http.ResponseWriter, r *http.Request, trusted bool) ([]byte, *Upload, error) {
	body, u, err := g.OpenDecoded(w, r, trusted)
	if err != nil {
		return nil, nil, err
	}
	defer body.Close()
	whole := Buffer(r)
	if _, err = whole.ReadFrom(body); err != nil {
		u.Close()
		return nil, nil, err
	}
	return whole.Bytes(), u, nil
}

// Buffer returns an empty buffer with room for a request's body, if that is small.
func Buffer(r *http.Request) *bytes.Buffer {
	// A stated length is believed only as far as the gate would let the body go unasked.
	const believed = 256 << 10
	return bytes.NewBuffer(make([]byte, 0, min(max(r.ContentLength, 0), believed)+bytes.MinRead))
}
