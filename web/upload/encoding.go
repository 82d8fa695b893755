package upload

import (
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"github.com/dejapanic/dejapanic/internal/problem"
)

// encodings are those that clients, Sentry's SDKs and OTLP's exporters send.
var encodings = map[string]func(io.Reader) (io.ReadCloser, error){
	"x-gzip":  func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) },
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

// decoded returns the request's body without its Content-Encoding. Its errors are problems.
func (u *Upload) decoded() (io.ReadCloser, error) {
	encoding := strings.ToLower(u.request.Header.Get("Content-Encoding"))
	if encoding == "" || encoding == "identity" {
		return io.NopCloser(u), nil
	}
	open := encodings[encoding]
	if open == nil {
		return nil, problem.New(http.StatusUnsupportedMediaType, "Content-Encoding %.40q is not supported: use gzip, zstd, deflate, br or none", encoding)
	}
	body, err := open(u)
	if err != nil {
		return nil, damaged(encoding, err)
	}
	return &decoder{ReadCloser: body, encoding: encoding, upload: u}, nil
}

// A decoder holds a decoded body to the upload's limit, and words its errors.
type decoder struct {
	io.ReadCloser
	encoding string
	upload   *Upload
	size     int64
}

func (d *decoder) Read(p []byte) (int, error) {
	n, err := d.ReadCloser.Read(p)
	d.size += int64(n)
	if tooMuch := d.upload.grow(d.size); tooMuch != nil {
		return 0, tooMuch
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = damaged(d.encoding, err)
	}
	return n, err
}

func damaged(format string, err error) error {
	if known, ok := errors.AsType[*problem.Error](err); ok {
		return known
	}
	return problem.Invalid("the body is not whole, valid %s (%v), and nothing was stored: send it again, or as plain text", format, err)
}
