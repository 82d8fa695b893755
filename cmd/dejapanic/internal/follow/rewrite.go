package follow

import (
	"bytes"
	"errors"
	"time"

	"github.com/fsnotify/fsnotify"
)

// "service > app.log" in a loop truncates the log at each start, perhaps a moment after the crash, and may then write the same text again.

const (
	// eagerBytes is the size up to which a file is read at each write. A longer one is a busy log, and is read at each tick.
	eagerBytes = 1 << 20
	// writeTime is longer than a write takes from setting a file's time to growing it.
	writeTime = 20 * time.Millisecond
)

// wait returns at the next tick, or as soon as a short file is written to.
func (t *tail) wait() {
	if t.watcher == nil || len(t.files) == 0 {
		time.Sleep(tick)
		return
	}
	file, patience := t.files[len(t.files)-1], tick
	if file.offset > eagerBytes {
		time.Sleep(tick)
		patience = time.Millisecond
	}
	select {
	case event := <-t.watcher.Events:
		file.written = event.Has(fsnotify.Write)
	case err := <-t.watcher.Errors:
		// The next look makes up for lost events. A busy log loses many, since they are read once a tick.
		if !errors.Is(err, fsnotify.ErrEventOverflow) {
			t.follower.notices.add(fileTrouble, 1, err)
		}
	case <-time.After(patience):
	}
}

// wasRewritten looks for the truncations that leave the text before the offset as it was.
func (t *tail) wasRewritten(file *logFile) bool {
	written := file.written
	file.written = false
	info, err := file.Stat()
	if err != nil || file.unzipped != nil {
		return false
	}
	// A tick may have seen the new time before the write's event came.
	lateEvent := written && file.touched
	if info.ModTime().Equal(file.note.Modified) && info.Size() == file.note.Size && !lateEvent {
		return false
	}
	start := readStart(file.File, t.buffer)
	if !bytes.HasPrefix(start, file.start) {
		return true
	}
	// A write that adds nothing has replaced the text. Without the event, the file was only touched.
	sameSize := file.offset > 0 && info.Size() == file.offset && file.note.Size == file.offset
	file.touched = sameSize && !written
	if written && sameSize {
		time.Sleep(writeTime)
		if later, err := file.Stat(); err == nil && later.Size() <= file.offset {
			return true
		}
	}
	if len(start) > len(file.start) {
		file.start = bytes.Clone(start)
		file.note.setStart(start)
	}
	file.note.setInfo(info)
	t.unsaved = true
	return false
}
