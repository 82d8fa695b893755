package spool

import (
	"os"
	"path/filepath"
	"strings"
)

const senderNote = "sender"

// Sender is a follower that puts crashes in a spool.
type Sender struct {
	// Identity is the same whenever one service's follower starts with one token. Only its hash is stored.
	Identity string `json:"-"`
	Server   string `json:"server"`
	Project  string `json:"project"`
	// Refused says that the server has turned down its last try.
	Refused bool `json:"refused"`
}

// NoteSender records who uses the spool, and whether the server refuses them.
func (s *Spool) NoteSender(sender Sender) { s.SaveNote(senderNote, sender.Identity, sender) }

// Stranded is another project's spool, in which crashes wait that the server refuses.
type Stranded struct {
	Folder, Project string
	Crashes         int
	// Ours says that the asking sender has used it, and that the server refuses all who have.
	Ours bool
}

// Stranded lists the refused spools beside this one that are for a sender's server.
func (s *Spool) Stranded(asker Sender) (all []Stranded) {
	if s.folder == "" {
		return nil
	}
	found, inUse := map[string]*Stranded{}, map[string]bool{}
	var order []*Stranded
	for _, path := range siblings(s.folder, "."+senderNote+"-") {
		other := &Spool{folder: path[:strings.LastIndex(path, "."+senderNote+"-")]}
		var sender Sender
		if other.folder == s.folder || !readNote(path, &sender) || sender.Server != asker.Server {
			continue
		}
		if !sender.Refused {
			inUse[other.folder] = true
			continue
		}
		if found[other.folder] == nil {
			found[other.folder] = &Stranded{Folder: other.folder, Project: sender.Project, Crashes: crashesIn(other.onDisk())}
			order = append(order, found[other.folder])
		}
		if path == other.notePath(senderNote, asker.Identity) {
			found[other.folder].Ours = true
		}
	}
	for _, stranded := range order {
		stranded.Ours = stranded.Ours && !inUse[stranded.Folder]
		if stranded.Crashes > 0 {
			all = append(all, *stranded)
		}
	}
	return all
}

// Adopt moves a stranded spool's crashes into this one.
func (s *Spool) Adopt(from Stranded) error {
	for _, b := range (&Spool{folder: from.Folder}).onDisk() {
		if err := os.Rename(filepath.Join(from.Folder, b.name), filepath.Join(s.folder, b.name)); err != nil {
			return err
		}
	}
	return nil
}
