//go:build !unix

package follow

import "io/fs"

// isDeleted is never true of an open file here.
func isDeleted(fs.FileInfo) bool { return false }

// fileID is the same for all files here.
func fileID(fs.FileInfo) string { return "" }
