package follow

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"github.com/dejapanic/dejapanic/internal/guard"
)

// lastRead is how long a source is read on after a signal. The service has most likely had the same one, and may still be printing.
const lastRead = time.Second

// Output reads one of a service's outputs to its end, and never makes it wait. Its crashes are this run's own.
func (f *Follower) Output(output io.Reader) {
	s := &stream{kind: outputSource}
	defer f.backlog.end(s)
	_ = f.copy(s, output) // what came before a broken pipe still counts
}

// Pipe reads a log that may have been read before, until it ends or ctx does.
func (f *Follower) Pipe(ctx context.Context, pipe *os.File) error {
	return untilStopped(ctx, func() error { return f.readPipe(ctx, pipe) })
}

func (f *Follower) readPipe(ctx context.Context, pipe *os.File) error {
	// Nothing but the build tells a pipe's text from an equal one that was piped before.
	s := &stream{kind: pipeSource, place: place{run: "pipe " + buildName(f.opts.Build)}}
	if info, err := pipe.Stat(); err == nil && info.Mode().IsRegular() {
		s.kind, s.place.run = fileSource, "file "+fileID(info)
	}
	err := f.copy(s, pipe)
	if ctx.Err() == nil { // or else the same signal may have ended the writer, in the middle of a crash
		f.backlog.end(s)
	}
	return err
}

// untilStopped runs read until it returns or ctx ends. A read that cannot be interrupted is abandoned.
func untilStopped(ctx context.Context, read func() error) error {
	done := make(chan error, 1)
	go func() { done <- guard.Err(read) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(lastRead):
		return nil
	}
}

func (f *Follower) copy(s *stream, from io.Reader) error {
	buffer := make([]byte, chunkBytes)
	// A program such as docker logs gives all that it has without a pause, and only then what is new.
	old, build := s.kind != outputSource, f.opts.Build.Encode()
	for begun := false; ; begun = true {
		asked := time.Now()
		n, err := from.Read(buffer)
		now := time.Now()
		if begun && s.kind == pipeSource && now.Sub(asked) > 5*tick {
			old = false
		}
		if !begun && s.kind != outputSource {
			if err := checkPlain(buffer[:n]); err != nil {
				return err
			}
		}
		f.backlog.write(s, buffer[:n], stamp{now, old, build})
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func checkPlain(start []byte) error {
	if len(start) >= 2 && start[0] == 0x1f && start[1] == 0x8b {
		return errors.New("the log is gzipped, and --follow reads only text: pipe it through zcat")
	}
	return nil
}
