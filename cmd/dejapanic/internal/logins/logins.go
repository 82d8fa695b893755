// Package logins remembers which servers the user has signed in to.
package logins

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Logins is what the user's file holds.
type Logins struct {
	// Server is the latest one signed in to. A command that names none uses it.
	Server string `json:"server"`
	// SignedOut was Server until a logout. Only login falls back on it.
	SignedOut string `json:"signed_out,omitempty"`
	// Tokens holds each server's own token, by its address.
	Tokens map[string]string `json:"tokens"`
}

// Path returns where the file is, whether or not it exists.
func Path() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "dejapanic", "logins.json"), err
}

// Read returns none for a user who has no file, or no home.
func Read() (Logins, error) {
	var l Logins
	path, err := Path()
	if err != nil {
		return l, nil //nolint:nilerr // as in a container
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &l)
	}
	if err != nil {
		return Logins{}, fmt.Errorf("cannot read %s (%w): delete it, and run dejapanic login again", path, err)
	}
	return l, nil
}

// Add makes a server the default, with its token.
func (l *Logins) Add(server, token string) {
	if l.Tokens == nil {
		l.Tokens = map[string]string{}
	}
	l.Server, l.SignedOut, l.Tokens[server] = server, "", token
}

// Remove forgets a server. No other takes its place as the default, since crashes would then go there unasked.
func (l *Logins) Remove(server string) {
	delete(l.Tokens, server)
	if l.Server == server {
		l.Server, l.SignedOut = "", server
	}
}

// Write replaces the file whole, by one that only its owner can read.
func (l *Logins) Write() error {
	path, err := Path()
	if err != nil {
		return err
	}
	text, _ := json.MarshalIndent(l, "", "  ") // it is only strings
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "logins-*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(append(text, '\n'))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
