// Package archive finds the logs in a file: the file itself, or each one in a
// zip or tar, gzipped or not. It writes none of them to disk under its own name.
package archive

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/mholt/archives"
)

const (
	// MaxFiles is how many files one opener takes. A CI run of 256 jobs with 30 steps each has under 8,000.
	MaxFiles = 20_000
	// maxLayers allows for a gzipped log in a gzipped tar in a zip.
	maxLayers = 4
	// headSize covers a tar's first header, with a long name before it.
	headSize = 4 << 10
)

// ErrTooManyFiles says that the files are more than [MaxFiles].
var ErrTooManyFiles = errors.New("it is over the limit of 20,000 files")

// DamagedError says that a file is not what its first bytes claim, or is cut short.
type DamagedError struct {
	Format string
	Err    error
}

func (e *DamagedError) Error() string {
	return fmt.Sprintf("it is not whole, valid %s (%v)", e.Format, e.Err)
}

func (e *DamagedError) Unwrap() error { return e.Err }

// UnsupportedError says that a file is packed in a format that is not opened.
type UnsupportedError struct{ Extension string }

func (e *UnsupportedError) Error() string {
	return "it is packed as " + e.Extension + ": unpack it first, or use gzip, zip or tar"
}

// Opener opens the files of one submission, and holds them to its limits together.
type Opener struct {
	// Visit reads one log. Its path is the file's, followed by its name in each archive.
	Visit func(path string, log io.Reader) error
	// Allow, if set, is asked as the unpacked bytes grow, and before a zip is
	// unpacked. Its error stops everything, and is what Open returns.
	Allow func(unpacked int64) error

	files    int
	unpacked [maxLayers + 1]int64 // the bytes that came out of each layer
	refusal  error
	skipped  []skip
}

// Open visits each log in a file. What cannot be read inside an archive is skipped, and named by [Opener.Warnings].
func (o *Opener) Open(ctx context.Context, path string, file io.Reader) error {
	err := o.count()
	if err == nil {
		err = o.open(ctx, path, file, 0)
	}
	if o.refusal != nil {
		return o.refusal
	}
	return err
}

func (o *Opener) count() error {
	o.files++
	if o.files > MaxFiles {
		o.refusal = ErrTooManyFiles
	}
	return o.refusal
}

// unopened holds the formats that are only recognised. Their decoders take as much memory as the file asks for.
var unopened = []archives.Format{archives.Zstd{}, archives.Xz{}, archives.Lz4{}, archives.SevenZip{}, archives.Rar{}}

var errTooDeep = errors.New("it is packed too many times over")

func (o *Opener) open(ctx context.Context, path string, file io.Reader, layers int) error {
	buffered := bufio.NewReaderSize(file, headSize) // larger reads go straight through
	head, err := buffered.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	is := func(format archives.Format) bool {
		match, _ := format.Match(ctx, "", bytes.NewReader(head)) // an error is no match
		return match.ByStream
	}
	var unpack func() error
	switch {
	case is(archives.Gz{}):
		unpack = func() error { return o.openGzip(ctx, path, buffered, layers+1) }
	case is(archives.Zip{}):
		unpack = func() error { return o.openZip(ctx, path, buffered, layers+1) }
	case is(archives.Tar{}):
		unpack = func() error { return o.extract(ctx, archives.Tar{}, path, buffered, layers+1, nil) }
	case layers > 0 && isMedia(head):
		o.skip(path, "it is no text")
		return nil
	default:
		for _, format := range unopened {
			if is(format) {
				return &UnsupportedError{format.Extension()}
			}
		}
		return o.Visit(path, buffered)
	}
	if layers == maxLayers {
		return &DamagedError{"archive", errTooDeep}
	}
	return unpack()
}

// isMedia reports whether a file is a picture, a program or the like. Other
// bytes are read: a log may start with the zeros that a rotation left.
func isMedia(head []byte) bool {
	kind := http.DetectContentType(head)
	isProgram := bytes.HasPrefix(head, []byte("\x7fELF"))
	return isProgram || !strings.HasPrefix(kind, "text/") && kind != "application/octet-stream"
}

func (o *Opener) openGzip(ctx context.Context, path string, file io.Reader, layers int) error {
	content, err := archives.Gz{}.OpenReader(file)
	if err != nil {
		return damaged("gzip", err)
	}
	defer content.Close()
	return o.open(ctx, path, &unpacking{Reader: content, opener: o, ctx: ctx, format: "gzip", layer: layers}, layers)
}

// unpacking reads what a decoder gives, within the opener's limit.
type unpacking struct {
	io.Reader
	opener *Opener
	ctx    context.Context
	format string
	layer  int
}

func (u *unpacking) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	u.opener.unpacked[u.layer] += int64(n)
	if refusal := u.opener.allow(u.ctx, u.layer, 0); refusal != nil {
		return 0, refusal
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return n, damaged(u.format, err)
	}
	return n, err
}

// allow reports whether so many more bytes may come out of a layer. Each layer is
// held to the limit apart, since a gzipped tar's bytes come out of two.
func (o *Opener) allow(ctx context.Context, layer int, more int64) error {
	if o.refusal == nil {
		o.refusal = ctx.Err()
	}
	if o.refusal == nil && o.Allow != nil {
		o.refusal = o.Allow(o.unpacked[layer] + more)
	}
	return o.refusal
}

// damaged names the innermost layer that failed, once.
func damaged(format string, err error) error {
	if inner, ok := errors.AsType[*DamagedError](err); ok {
		return inner
	}
	return &DamagedError{format, err}
}
