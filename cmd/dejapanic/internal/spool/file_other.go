//go:build !unix

package spool

import (
	"io/fs"
	"os"
)

// lock does nothing here. Two processes may then send the same crashes, which their keys make harmless.
func lock(*os.File) bool { return true }

// remove closes the file first, since Windows deletes no open one.
func remove(file *os.File) error {
	file.Close()
	return os.Remove(file.Name())
}

// isOwn trusts the folder for temporary files, which here is the user's own.
func isOwn(fs.FileInfo) bool { return true }
