package archive

import (
	"context"
	"io/fs"
	"path"
	"strings"

	"github.com/mholt/archives"
)

// OpenFolder visits each log in a folder and below it, as if it were an archive. It leaves out hidden folders,
// such as .git. It follows links to files, which is all that a folder of Kubernetes' logs holds.
func (o *Opener) OpenFolder(ctx context.Context, folderPath string, folder fs.FS) error {
	return fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		filePath := path.Join(folderPath, name)
		switch {
		case name == ".":
			return err
		case err != nil:
			o.skip(filePath, "it could not be read")
			return nil //nolint:nilerr // it is a warning
		case entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		if err := o.count(); err != nil {
			return err
		}
		info, err := fs.Stat(folder, name)
		if err != nil || !info.Mode().IsRegular() {
			o.skip(filePath, "it is no regular file")
			return nil //nolint:nilerr // likewise
		}
		open := func() (fs.File, error) { return folder.Open(name) }
		return o.openMember(ctx, "text", filePath, archives.FileInfo{FileInfo: info, Open: open}, 1)
	})
}
