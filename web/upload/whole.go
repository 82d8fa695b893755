package upload

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/dejapanic/dejapanic/internal/problem"
)

// WholeLimit is the most that a body which is read whole may be, before and after decompression.
// It is what the OpenTelemetry Collector takes.
const WholeLimit = 20 << 20

// encodings are those that Sentry's SDKs and OTLP's exporters send.
var encodings = map[string]func(io.Reader) (io.ReadCloser, error){
	"gzip":    func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
	"deflate": zlib.NewReader,
	"br":      func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(brotli.NewReader(r)), nil },
	"zstd": func(r io.Reader) (io.ReadCloser, error) {
		decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(WholeLimit))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	},
}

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
	var body io.Reader = u
	encoding := strings.ToLower(u.request.Header.Get("Content-Encoding"))
	if encoding != "" && encoding != "identity" {
		open := encodings[encoding]
		if open == nil {
			return nil, problem.New(http.StatusUnsupportedMediaType, "Content-Encoding %.40q is not supported: use gzip, zstd, deflate, br or none", encoding)
		}
		decoder, err := open(u)
		if err != nil {
			return nil, damaged(encoding, err)
		}
		defer decoder.Close()
		body = decoder
	}
	// A stated length is believed only as far as the gate would let the body go unasked.
	const step = 64 << 10
	whole := bytes.NewBuffer(make([]byte, 0, min(max(u.request.ContentLength, 0), 4*step)+bytes.MinRead))
	for {
		n, err := whole.ReadFrom(io.LimitReader(body, step))
		if err == nil {
			err = u.grow(int64(whole.Len()))
		}
		if err != nil {
			return nil, damaged(encoding, err)
		}
		if n < step {
			return whole.Bytes(), nil
		}
	}
}

func damaged(encoding string, err error) error {
	if known, ok := errors.AsType[*problem.Error](err); ok {
		return known
	}
	return problem.New(http.StatusBadRequest, "the body is not whole, valid %s: %v", encoding, err)
}
