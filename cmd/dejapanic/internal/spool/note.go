package spool

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A note is a small file beside the spool's folder, in which a follower tells the next one what it knew.
// No crash is lost with one. A spool in memory keeps none.

// noteLife is twice as long as the server remembers a key.
const noteLife = 60 * 24 * time.Hour

// notePath returns a path such as FOLDER.file-1a2b3c4d. The name is hashed, so it may be long or secret.
func (s *Spool) notePath(kind, name string) string {
	return fmt.Sprintf("%s.%s-%.12x", s.folder, kind, sha256.Sum256([]byte(name)))
}

// LoadNote reads a note into value, and leaves value alone if there is none.
func (s *Spool) LoadNote(kind, name string, value any) {
	if s.folder != "" {
		readNote(s.notePath(kind, name), value)
	}
}

func readNote(path string, value any) bool {
	data, err := os.ReadFile(path)
	return err == nil && json.Unmarshal(data, value) == nil
}

// SaveNote replaces a note.
func (s *Spool) SaveNote(kind, name string, value any) {
	if s.folder == "" {
		return
	}
	file, err := os.CreateTemp(filepath.Dir(s.folder), filepath.Base(s.folder)+".*"+unfinished)
	if err == nil {
		err = cmp.Or(json.NewEncoder(file).Encode(value), file.Close())
	}
	if err == nil {
		err = os.Rename(file.Name(), s.notePath(kind, name))
	}
	if err != nil {
		s.trouble(err)
	}
}

// IsFirst reports whether owner is the first that has asked about a name, in this process or any other.
func (s *Spool) IsFirst(name, owner string) bool {
	if s.folder == "" {
		return true
	}
	path, mark := s.notePath("first", name), fmt.Sprintf("%x", sha256.Sum256([]byte(owner)))
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_, _ = file.WriteString(mark) // a full disk is reported when the crash is spooled
		_ = file.Close()
		return true
	}
	first, err := os.ReadFile(path)
	_ = os.Chtimes(path, time.Now(), time.Now()) // it is still in use
	return err != nil || string(first) == mark
}

// siblings returns the paths beside the spool's folder that have a text in their names.
func siblings(folder, text string) (paths []string) {
	entries, _ := os.ReadDir(filepath.Dir(folder)) // a folder that has gone holds nothing
	for _, entry := range entries {
		if strings.Contains(entry.Name(), text) {
			paths = append(paths, filepath.Join(filepath.Dir(folder), entry.Name()))
		}
	}
	return paths
}

func removeOldNotes(folder string) {
	for _, path := range siblings(folder, filepath.Base(folder)+".") {
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > noteLife {
			_ = os.Remove(path) // the next start tries again
		}
	}
}
