package upload

import (
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/archive"
	"github.com/dejapanic/dejapanic/internal/problem"
)

// ReadBody reads the request's body: a log, or an archive of logs.
func (u *Upload) ReadBody() (*ingest.Reading, error) {
	body, err := u.decoded()
	if err != nil {
		return nil, err
	}
	defer body.Close()
	if value := u.request.URL.Query().Get("failures"); value != "" {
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
	if broken, ok := errors.AsType[*archive.DamagedError](err); ok {
		return damaged(broken.Format, broken.Err)
	}
	if unsupported, ok := errors.AsType[*archive.UnsupportedError](err); ok {
		return problem.New(http.StatusUnsupportedMediaType, "the log cannot be opened, since %v", unsupported)
	}
	if errors.Is(err, archive.ErrTooManyFiles) {
		return problem.New(http.StatusRequestEntityTooLarge, "the archive is over the limit of %d files: send the failed job's log alone", archive.MaxFiles)
	}
	return err
}
