package upload

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/archive"
	"github.com/dejapanic/dejapanic/internal/problem"
)

// ReadBody reads the request's body: a log, or an archive of logs.
func (u *Upload) ReadBody() (*ingest.Reading, error) {
	var body io.Reader = u
	switch encoding := strings.ToLower(u.request.Header.Get("Content-Encoding")); encoding {
	case "gzip", "x-gzip":
		buffered := bufio.NewReader(u)
		if magic, err := buffered.Peek(2); string(magic) != "\x1f\x8b" {
			return nil, asProblem(&archive.DamagedError{Format: "gzip", Err: errors.Join(errors.New("it has no gzip header"), err)})
		}
		body = buffered
	case "", "identity":
	default:
		return nil, problem.New(http.StatusUnsupportedMediaType, "Content-Encoding %.40q is not supported: use gzip, or none", encoding)
	}
	if value := u.request.URL.Query().Get("failures"); value != "" {
		var err error
		if u.logs.Failures, err = strconv.ParseBool(value); err != nil {
			return nil, problem.New(http.StatusBadRequest, "failures must be true or false")
		}
	}
	if err := u.AddFile("", body); err != nil {
		return nil, err
	}
	return u.Reading()
}

// AddFile reads a part of the upload: a log, or an archive of logs.
func (u *Upload) AddFile(name string, file io.Reader) error {
	return asProblem(u.opener.Open(u.request.Context(), name, file))
}

// Reading returns the crashes of all that was added.
func (u *Upload) Reading() (*ingest.Reading, error) { return u.logs.Reading(u.opener.Warnings()) }

// asProblem words an error of opening a file as a problem.
func asProblem(err error) error {
	if known, ok := errors.AsType[*problem.Error](err); ok {
		return known
	}
	if damaged, ok := errors.AsType[*archive.DamagedError](err); ok {
		return problem.New(http.StatusBadRequest, "the log is not whole, valid %s (%v), and nothing was stored: send it again, or as plain text", damaged.Format, damaged.Err)
	}
	if unsupported, ok := errors.AsType[*archive.UnsupportedError](err); ok {
		return problem.New(http.StatusUnsupportedMediaType, "the log cannot be opened, since %v", unsupported)
	}
	if errors.Is(err, archive.ErrTooManyFiles) {
		return problem.New(http.StatusRequestEntityTooLarge, "the archive is over the limit of %d files: send the failed job's log alone", archive.MaxFiles)
	}
	return err
}
