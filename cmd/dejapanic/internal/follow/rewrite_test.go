package follow

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestARewriteCountsThoughItsEventComesLate(t *testing.T) {
	path, text := filepath.Join(t.TempDir(), "app.log"), "panic: no crates\n"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := openLog(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	file.setNote(newFileNote(""))
	file.note.setInfo(file.opened)
	file.offset = int64(len(text))
	tail := &tail{buffer: make([]byte, startBytes)}
	look := func(event bool) bool {
		file.written = event
		return tail.wasRewritten(file)
	}
	if look(true) {
		t.Error("the event of a write that was read already is taken for a rewrite")
	}
	later := file.opened.ModTime().Add(time.Second)
	if err := os.Chtimes(path, later, later); err != nil {
		t.Fatal(err)
	}
	if beforeEvent, afterEvent := look(false), look(true); beforeEvent || !afterEvent {
		t.Errorf("rewritten: %t before the event, %t after", beforeEvent, afterEvent)
	}
}
