package follow

import (
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const fileNotes = "file"

// noteName is the same however the path was spelt.
func (t *tail) noteName() string {
	path, _ := filepath.Abs(t.path) // without a working directory, the file cannot be opened either
	if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(folder, filepath.Base(path))
	}
	return path + "\n" + string(t.follower.opts.Labels)
}

func (t *tail) saveNotes() {
	t.notes = t.notes[max(0, len(t.notes)-maxRotated-1):]
	t.follower.spool.SaveNote(fileNotes, t.noteName(), t.notes)
	t.saved, t.unsaved = time.Now(), false
}

// resume goes on from the last follower of the path. It gives the file at the path, if there
// is one, its earlier note, and finds the files that were rotated away while no follower ran.
func (t *tail) resume(current *logFile) {
	t.follower.spool.LoadNote(fileNotes, t.noteName(), &t.notes)
	t.notes = slices.DeleteFunc(t.notes, func(n *fileNote) bool { return n == nil || n.StartBytes < 0 })
	if len(t.notes) == 0 {
		return
	}
	last, build := t.notes[len(t.notes)-1], t.follower.opts.Build
	unchanged := last.hasBuild(build)
	continues := current != nil && last.continuesIn(current.start, current.opened)
	if continues {
		t.notes = t.notes[:len(t.notes)-1] // it is added again with its file
	}
	unmatched, found := slices.Clone(t.notes), continues || last.Size == 0
	for _, file := range t.rotatedSince(last.Modified) {
		if continues && last.Size > 0 && last.startsAs(file.start) { // a mere copy
			file.Close()
			continue
		}
		var note *fileNote
		note, unmatched = takeNote(unmatched, file.start)
		if note == nil {
			note = newFileNote(build.Encode())
			if !unchanged {
				note = newFileNote("")
			}
			t.notes = append(t.notes, note)
		}
		note.resume(math.MaxInt64, build)
		found = found || note == last
		file.setNote(note)
		t.files = append(t.files, file)
	}
	switch {
	case continues:
		last.resume(current.opened.Size(), build)
		current.setNote(last)
	case current != nil && len(t.files) > 0 && !unchanged: // the rotation may have come before the new build
		current.setNote(newFileNote(""))
		current.note.resume(current.opened.Size(), build)
	}
	if !found {
		t.follower.notices.add(rotatedAway, 1, fmt.Errorf("%s was replaced while no follower ran, and no copy lies beside it", t.path))
	}
}

// takeNote takes out the newest note of a file with some start, or returns nil.
func takeNote(notes []*fileNote, start []byte) (_ *fileNote, others []*fileNote) {
	for i, note := range slices.Backward(notes) {
		if note.StartBytes > 0 && note.startsAs(start) {
			return note, slices.Delete(notes, i, i+1)
		}
	}
	return nil, notes
}

// rotatedSince opens the rotated files beside the log that were written to at some time or later, the oldest first.
func (t *tail) rotatedSince(since time.Time) (files []*logFile) {
	folder, rotated := filepath.Dir(t.path), rotatedNames(filepath.Base(t.path))
	entries, _ := os.ReadDir(folder) // then there is no copy to be had
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() || !rotated.MatchString(entry.Name()) || info.ModTime().Before(since) {
			continue
		}
		file, err := openLog(filepath.Join(folder, entry.Name()))
		if err != nil {
			t.follower.notices.add(fileTrouble, 1, err)
			continue
		}
		if checkPlain(file.start) != nil {
			file.unzip()
		}
		file.old = info.Size()
		files = append(files, file)
	}
	slices.SortFunc(files, func(a, b *logFile) int { return a.opened.ModTime().Compare(b.opened.ModTime()) })
	return files
}

// rotatedNames matches such names as app.log.1, app.log-20260301.gz and app-2026-03-01T09-00-00.000.log, but not app-2.log.
func rotatedNames(name string) *regexp.Regexp {
	extension := filepath.Ext(name)
	stem := regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimSuffix(name, extension), "?"))
	extension = regexp.QuoteMeta(strings.ToValidUTF8(extension, "?"))
	const date = `20\d\d-?\d\d-?\d\d[\dT:._-]*`
	return regexp.MustCompile(`^` + stem + `(?:` + extension + `(?:\.\d+|\.old|[._-]` + date + `)|[._-]` + date + extension + `)(?:\.gz)?$`)
}

// unzip makes the file be read once, as the text that it holds.
func (file *logFile) unzip() {
	if z, err := gzip.NewReader(file.File); err == nil {
		file.unzipped = bufio.NewReaderSize(z, startBytes)
		start, _ := file.unzipped.Peek(startBytes) // a short file gives all that it has
		file.start = slices.Clone(start)
	}
}

// readUnzipped is read for a gzipped file, which does not grow.
func (t *tail) readUnzipped(file *logFile) error {
	build, length := file.note.buildAt(file.offset)
	n, err := file.unzipped.Read(t.buffer[:min(chunkBytes, length)])
	t.follower.backlog.write(file.stream, t.buffer[:n], stamp{file.opened.ModTime(), true, build})
	file.offset += int64(n)
	if err == nil {
		return nil
	}
	file.atEnd, file.finished = true, true
	if errors.Is(err, io.EOF) {
		return nil
	}
	return &fs.PathError{Op: "read", Path: file.Name(), Err: err}
}
