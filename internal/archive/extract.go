package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"regexp"
	"strings"

	"github.com/klauspost/compress/zip"
	"github.com/mholt/archives"
)

type format interface {
	archives.Format
	archives.Extractor
}

// extract opens each file of an archive, but for those in folders that repeat others.
func (o *Opener) extract(ctx context.Context, f format, archivePath string, archive io.Reader, layers int, repeated map[string]bool) error {
	name := strings.TrimPrefix(f.Extension(), ".")
	var visitErr error
	err := f.Extract(ctx, archive, func(ctx context.Context, file archives.FileInfo) error {
		if err := o.count(); err != nil || file.IsDir() {
			return err
		}
		filePath := strings.TrimPrefix(archivePath+"/"+path.Clean("/" + file.NameInArchive)[1:], "/")
		if reason := whySkipped(file, repeated); reason != "" {
			o.skip(filePath, reason)
			return nil
		}
		visitErr = o.openMember(ctx, name, filePath, file, layers)
		return visitErr
	})
	if err == nil || visitErr != nil {
		return visitErr
	}
	return damaged(name, err)
}

func whySkipped(file archives.FileInfo, repeated map[string]bool) string {
	const encrypted = 1 // a flag in a zip's header
	header, inZip := file.Header.(zip.FileHeader)
	switch {
	case !file.Mode().IsRegular() || file.LinkTarget != "":
		return "it is a link or a device"
	case repeated[path.Dir(file.NameInArchive)]:
		return "its job's whole log was read"
	case inZip && header.Flags&encrypted != 0:
		return "it is encrypted"
	case inZip && header.Method != zip.Store && header.Method != zip.Deflate:
		return "it is not compressed with deflate"
	}
	return ""
}

// openMember costs the archive only that file, if the file is damaged.
func (o *Opener) openMember(ctx context.Context, format, path string, file archives.FileInfo, layers int) error {
	content, err := file.Open()
	if err != nil {
		o.skip(path, damaged(format, err).Error())
		return nil
	}
	defer content.Close()
	err = o.open(ctx, path, &unpacking{Reader: content, opener: o, ctx: ctx, format: format, layer: layers}, layers)
	if o.refusal != nil {
		return o.refusal
	}
	if broken, ok := errors.AsType[*DamagedError](err); ok {
		o.skip(path, broken.Error())
		return nil
	}
	if unsupported, ok := errors.AsType[*UnsupportedError](err); ok {
		o.skip(path, "it is packed as "+unsupported.Extension)
		return nil
	}
	return err
}

// openZip goes by way of a temporary file, since a zip's index is at its end.
func (o *Opener) openZip(ctx context.Context, zipPath string, content io.Reader, layers int) error {
	spool, err := os.CreateTemp("", "dejapanic-*.zip")
	if err != nil {
		return fmt.Errorf("unpack a zip: %w", err)
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	if _, err := io.Copy(spool, content); err != nil {
		return err
	}
	repeated, err := o.surveyZip(ctx, spool, layers)
	if err != nil {
		return err
	}
	return o.extract(ctx, archives.Zip{}, zipPath, spool, layers, repeated)
}

// jobLog matches the whole log of a job in GitHub Actions, whose steps are in a folder of the same name too.
var jobLog = regexp.MustCompile(`^-?\d+_([^/]+)\.txt$`)

// surveyZip refuses a bomb by its index, before anything is unpacked: no file is read
// past the size that it declares. It returns the folders that only repeat another file.
func (o *Opener) surveyZip(ctx context.Context, archive *os.File, layer int) (repeated map[string]bool, err error) {
	repeated = map[string]bool{}
	sizes, files := map[string]int64{}, o.files
	err = archives.Zip{}.Extract(ctx, archive, func(_ context.Context, file archives.FileInfo) error {
		files++
		if files > MaxFiles {
			o.refusal = ErrTooManyFiles
			return o.refusal
		}
		folder := path.Dir(file.NameInArchive)
		if match := jobLog.FindStringSubmatch(path.Base(file.NameInArchive)); match != nil {
			repeated[path.Join(folder, match[1])] = true
		}
		const huge = 1 << 40 // past any limit, and safe to add up
		sizes[folder] += int64(min(uint64(file.Size()), huge))
		return nil
	})
	if err != nil {
		return nil, damaged("zip", err)
	}
	var declared int64
	for folder, size := range sizes {
		if !repeated[folder] {
			declared += size
		}
	}
	return repeated, o.allow(ctx, layer, declared)
}
