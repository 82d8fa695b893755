package follow

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// maxRotated is how many files are read on after they have lost the name. A service's
	// standard error stays with the old file when only its logger opens the new one.
	maxRotated = 8
	// overlap is how much is read again each time, to see that the file is still the same text.
	overlap = 256
)

var errRewritten = errors.New("the file was truncated")

// File reads a file from its start and as it grows, through rotations, until ctx ends. It waits for one that is not there.
func (f *Follower) File(ctx context.Context, path string) error {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		f.opts.Say("%s is not there yet: waiting for it", path)
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder: name the log in it", path)
	case !info.Mode().IsRegular():
		return untilStopped(ctx, func() error {
			pipe, err := os.Open(path) // a named pipe waits here for its writer
			if err != nil {
				return err
			}
			defer pipe.Close()
			return f.readPipe(ctx, pipe)
		})
	}
	t := &tail{follower: f, path: path, buffer: make([]byte, overlap+chunkBytes)}
	// Without a watcher, as when the system has no more to give, the ticks still find all but the briefest texts.
	t.watcher, _ = fsnotify.NewWatcher()
	if err := t.begin(); err != nil {
		t.closeAll()
		return err
	}
	return untilStopped(ctx, func() error { return t.run(ctx) })
}

// A tail follows whichever file has a path.
type tail struct {
	follower *Follower
	path     string
	buffer   []byte
	// files are the open files that have had the path, the oldest first.
	files   []*logFile
	watcher *fsnotify.Watcher

	// notes are of the last few files that have had the path, the oldest first.
	notes   []*fileNote
	saved   time.Time
	unsaved bool
}

type logFile struct {
	*os.File
	stream *stream
	opened fs.FileInfo
	note   *fileNote
	start  []byte // up to startBytes of its text
	// unzipped is set for a rotated file that is gzipped, and finished once that has been read.
	unzipped *bufio.Reader
	finished bool
	// written says that the watcher has just seen a write.
	written bool
	// touched says that its time has changed, and its size has not.
	touched bool
	// old is how much was there before the follower.
	old    int64
	offset int64
	last   []byte // the text before offset
	atEnd  bool
}

func (file *logFile) setNote(note *fileNote) {
	file.note, file.stream.place.run = note, note.Run
}

// begin opens the file at the path, if there is one, and any that the last follower has missed.
func (t *tail) begin() error {
	file, err := t.openNew()
	if err != nil {
		return err
	}
	if file != nil {
		file.old = file.opened.Size()
		if err := checkPlain(file.start); err != nil {
			file.Close()
			return err
		}
	}
	t.resume(file)
	if file != nil {
		t.add(file)
	}
	return nil
}

func (t *tail) run(ctx context.Context) error {
	defer t.closeAll()
	defer t.saveNotes()
	for {
		stopping := ctx.Err() != nil
		if file, err := t.openNew(); err != nil {
			t.follower.notices.add(fileTrouble, 1, err)
		} else if file != nil {
			t.add(file)
		}
		more := t.readAll(time.Now().Add(tick))
		if t.unsaved && time.Since(t.saved) > time.Second {
			t.saveNotes()
		}
		if more {
			continue
		}
		if stopping {
			return nil
		}
		t.closeRotated()
		t.wait()
	}
}

// openNew opens the file at the path. It returns nil if there is none, or if that file is open already.
func (t *tail) openNew() (*logFile, error) {
	switch info, err := os.Stat(t.path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a plain file", t.path)
	case t.has(info):
		return nil, nil
	}
	file, err := openLog(t.path)
	if err == nil && t.has(file.opened) {
		return nil, file.Close()
	}
	return file, err
}

// add makes a file the one at the path.
func (t *tail) add(file *logFile) {
	t.files = append(t.files, file)
	if t.watcher != nil {
		_ = t.watcher.Add(t.path) // the ticks go on without it
	}
	t.addNote(file)
}

func (t *tail) addNote(file *logFile) {
	if file.note == nil {
		file.setNote(newFileNote(t.follower.opts.Build.Encode()))
	}
	file.note.setStart(file.start)
	file.note.setInfo(file.opened)
	t.notes = append(t.notes, file.note)
	t.saveNotes()
}

func (t *tail) has(info fs.FileInfo) bool {
	return slices.ContainsFunc(t.files, func(file *logFile) bool { return os.SameFile(file.opened, info) })
}

func openLog(path string) (*logFile, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, err
	}
	return &logFile{File: file, opened: info, start: readStart(file, make([]byte, startBytes)), stream: &stream{kind: fileSource}}, nil
}

func readStart(file *os.File, buffer []byte) []byte {
	n, _ := file.ReadAt(buffer[:startBytes], 0) // the next read says what fails
	return buffer[:n]
}

// readAll reads the files to their ends, in order. It reports whether there is more, after stopping to look at the name again.
func (t *tail) readAll(until time.Time) (more bool) {
	for _, file := range t.files {
		if t.wasRewritten(file) {
			t.startOver(file)
			return true
		}
		for file.atEnd = file.finished; !file.atEnd; {
			if time.Now().After(until) {
				return true
			}
			switch err := t.read(file); {
			case errors.Is(err, errRewritten):
				t.startOver(file)
				return true
			case err != nil:
				t.follower.notices.add(fileTrouble, 1, err)
				file.atEnd = true
			}
		}
	}
	return false
}

// read takes the next text, and checks that the text before it is unchanged.
// The size alone would miss a truncated file that has grown past the offset again.
func (t *tail) read(file *logFile) error {
	if file.unzipped != nil {
		return t.readUnzipped(file)
	}
	build, length := file.note.buildAt(file.offset)
	when := stamp{at: time.Now(), build: build}
	if file.offset < file.old {
		when.at, when.old, length = file.opened.ModTime(), true, min(length, file.old-file.offset)
	}
	buffer := t.buffer[:len(file.last)+int(min(chunkBytes, length))]
	n, err := file.ReadAt(buffer, file.offset-int64(len(file.last)))
	file.atEnd = errors.Is(err, io.EOF)
	if err != nil && !file.atEnd {
		return err
	}
	text, same := bytes.CutPrefix(buffer[:n], file.last)
	if !same {
		return errRewritten
	}
	t.follower.backlog.write(file.stream, text, when)
	file.offset, file.last = file.offset+int64(len(text)), append(file.last[:0], buffer[max(0, n-overlap):n]...)
	return nil
}

// startOver takes a truncated file as a new one. What was written just before is only in its copy, if there is one.
func (t *tail) startOver(file *logFile) {
	if copied := t.findCopy(file); copied != nil {
		copied.stream, copied.note, copied.offset, copied.last = file.stream, file.note, file.offset, file.last
		for err := error(nil); err == nil && !copied.atEnd; {
			err = t.read(copied)
		}
		copied.Close()
	}
	t.follower.backlog.end(file.stream)
	*file = logFile{File: file.File, opened: file.opened, stream: &stream{kind: fileSource}}
	if info, err := file.Stat(); err == nil {
		file.opened, file.start = info, readStart(file.File, make([]byte, startBytes))
	}
	t.addNote(file)
}

// findCopy returns the newest file beside the log, such as app.log.1 or app-20260301.log, that has what was last read in the same place.
func (t *tail) findCopy(of *logFile) (found *logFile) {
	folder, name := filepath.Dir(t.path), filepath.Base(t.path)
	entries, _ := os.ReadDir(folder) // then there is no copy to be had
	for _, entry := range entries {
		if !entry.Type().IsRegular() || !strings.HasPrefix(entry.Name(), strings.TrimSuffix(name, filepath.Ext(name))) {
			continue
		}
		file, err := openLog(filepath.Join(folder, entry.Name()))
		if err != nil {
			continue
		}
		n, _ := file.ReadAt(t.buffer[:len(of.last)], of.offset-int64(len(of.last)))
		isCopy := bytes.Equal(t.buffer[:n], of.last) && !t.has(file.opened) && time.Since(file.opened.ModTime()) < time.Hour
		if isCopy && (found == nil || file.opened.ModTime().After(found.opened.ModTime())) {
			found, file = file, found
		}
		if file != nil {
			file.Close()
		}
	}
	return found
}

// closeRotated lets go of old files, so that a deleted one gives its space back. All have just been read to their ends.
func (t *tail) closeRotated() {
	for i := len(t.files) - 2; i >= 0; i-- {
		file := t.files[i]
		info, err := file.Stat()
		if err != nil || file.finished || info.Size() <= file.offset && (isDeleted(info) || len(t.files)-1-i > maxRotated) {
			t.follower.backlog.end(file.stream)
			file.Close()
			t.files = slices.Delete(t.files, i, i+1)
		}
	}
}

// closeAll ends no stream that may still grow.
func (t *tail) closeAll() {
	for _, file := range t.files {
		if file.finished {
			t.follower.backlog.end(file.stream)
		}
		file.Close()
	}
	if t.watcher != nil {
		t.watcher.Close()
	}
}
