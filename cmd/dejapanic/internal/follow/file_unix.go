//go:build unix

package follow

import (
	"fmt"
	"io/fs"
	"syscall"
)

func isDeleted(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink == 0 }

// fileID tells apart the files that are redirected to standard input, whose paths are not known.
func fileID(info fs.FileInfo) string { return fmt.Sprint(info.Sys().(*syscall.Stat_t).Ino) }
