package issuetext

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"

	"github.com/dejapanic/dejapanic/github/rest"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/archive"
)

const (
	// maxFiles bounds the requests that one text can cause, and those for one gist.
	maxFiles    = 10
	maxExpanded = 128 << 20
	fileTimeout = 20 * time.Second
)

// File is a gist or an attachment that a text links.
type File struct {
	URL  string
	gist string // its id
}

var (
	linkInText     = regexp.MustCompile(`https?://[\w.:-]+/[\w./%+~-]{1,500}`)
	gistPath       = regexp.MustCompile(`^/(?:[\w-]+/)?([0-9a-f]{4,40})(?:[/.]|$)`)
	attachmentPath = regexp.MustCompile(`^/(?:user-attachments|\w[\w.-]*/\w[\w.-]*)/files/\d+/\w[^/]*$`)
	notLogs        = strings.Fields(".png .jpg .jpeg .gif .svg .webp .mp4 .mov .webm .pdf .docx .pptx .xlsx .odt .ods .odp .patch .yaml .yml")
)

func mayLinkFile(text string) bool {
	return strings.Contains(text, "/files/") || strings.Contains(text, "/gist")
}

// FilesIn finds the links to this GitHub's and github.com's gists and attachments.
func FilesIn(s rest.Site, text string) (files []File) {
	if !mayLinkFile(text) {
		return nil
	}
	for _, link := range linkInText.FindAllString(text, -1) {
		link = strings.TrimRight(link, ".")
		u, err := url.Parse(link)
		if err != nil {
			continue
		}
		found, host := File{URL: link}, strings.ToLower(u.Host)
		gist, onGistHost := u.Path, slices.Contains([]string{"gist.github.com", "gist.githubusercontent.com", "gist." + s.Web.Host}, host)
		if host == s.Web.Host && strings.HasPrefix(u.Path, "/gist/") {
			gist, onGistHost = strings.TrimPrefix(u.Path, "/gist"), true
		}
		if m := gistPath.FindStringSubmatch(gist); m != nil && onGistHost {
			found.gist = m[1]
		} else if host != s.Web.Host && host != "github.com" || !attachmentPath.MatchString(u.Path) || slices.Contains(notLogs, strings.ToLower(path.Ext(u.Path))) {
			continue
		}
		if !slices.ContainsFunc(files, func(f File) bool { return f.URL == link || f.gist != "" && f.gist == found.gist }) {
			files = append(files, found)
			if len(files) == maxFiles {
				break
			}
		}
	}
	return files
}

var errTooLarge = errors.New("it is too large")

// ReadFile returns nil for a file without a crash.
func ReadFile(ctx context.Context, access *rest.Access, f File) (*ingest.Reading, error) {
	ctx, cancel := context.WithTimeout(ctx, fileTimeout)
	defer cancel()
	var logs ingest.Logs
	opener := &archive.Opener{
		Visit: func(_ string, log io.Reader) error { return logs.Add(log) },
		Allow: func(unpacked int64) error {
			if unpacked > maxExpanded {
				return errTooLarge
			}
			return nil
		},
	}
	open := openAttachment
	if f.gist != "" {
		open = openGist
	}
	err := open(ctx, access, f, opener)
	warnings := opener.Warnings()
	if errors.Is(err, errTooLarge) {
		warnings = append(warnings, fmt.Sprintf("The file is over the limit of %d MiB unpacked, and the rest was not read.", maxExpanded>>20))
	} else if err != nil {
		return nil, err
	}
	reading, err := logs.Reading(warnings)
	if _, none := errors.AsType[*ingest.NoCrashError](err); none && len(warnings) == 0 {
		return nil, nil
	}
	return reading, err
}

func openAttachment(ctx context.Context, access *rest.Access, f File, opener *archive.Opener) error {
	content, err := access.Site.Download(ctx, f.URL)
	if err != nil {
		return err
	}
	return opener.Open(ctx, path.Base(f.URL), bytes.NewReader(content))
}

func openGist(ctx context.Context, access *rest.Access, f File, opener *archive.Opener) error {
	var gist gh.Gist
	if err := access.Gist(ctx, f.gist, &gist); err != nil {
		return err
	}
	downloads, size := 0, 0
	for _, name := range slices.Sorted(maps.Keys(gist.Files)) {
		part := gist.Files[name]
		content := []byte(part.GetContent())
		if part.GetSize() > len(content) && part.GetRawURL() != "" && downloads < maxFiles && size < rest.MaxDownload {
			var err error
			if content, err = access.Site.Download(ctx, part.GetRawURL()); err != nil {
				return err
			}
			downloads++
		}
		size += len(content)
		if err := opener.Open(ctx, string(name), bytes.NewReader(content)); err != nil {
			return err
		}
	}
	return nil
}
