package spool

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Prepare makes the folder for the crashes of one destination, so that none is sent to another's.
// It lies in root, or by default in the user's cache or else among the temporary files.
func Prepare(root, destination string) (folder string, err error) {
	name := fmt.Sprintf("%.8x", sha256.Sum256([]byte(destination)))
	if root != "" {
		return prepare(filepath.Join(root, name))
	}
	if cache, err := os.UserCacheDir(); err == nil {
		if folder, err := prepare(filepath.Join(cache, "dejapanic", "spool", name)); err == nil {
			return folder, nil
		}
	}
	root = filepath.Join(os.TempDir(), fmt.Sprint("dejapanic-spool-", os.Getuid()))
	if err := os.MkdirAll(root, 0o700); err != nil {
		return "", err
	}
	if info, err := os.Lstat(root); err != nil || !info.IsDir() || !isOwn(info) {
		return "", fmt.Errorf("%s is not this user's own folder", root)
	}
	return prepare(filepath.Join(root, name))
}

func prepare(folder string) (string, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", err
	}
	trial, err := os.CreateTemp(folder, "*"+unfinished)
	if err != nil {
		return "", err
	}
	removeUnfinished(folder)
	removeOldNotes(folder)
	return folder, remove(trial)
}

// removeUnfinished clears away what killed processes were writing.
func removeUnfinished(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), unfinished) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > time.Hour {
			_ = os.Remove(filepath.Join(folder, entry.Name())) // the next start tries again
		}
	}
}
