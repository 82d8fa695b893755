package github

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"
	"github.com/klauspost/compress/gzip"

	"github.com/dejapanic/dejapanic/ingest"
)

const (
	// maxFiles bounds the requests that one text can cause, and those for one gist.
	maxFiles = 10
	// maxDownload is the most that GitHub lets anyone attach.
	maxDownload = 25 << 20
	maxExpanded = 128 << 20
	fileTimeout = 20 * time.Second
)

// A file is a gist or an attachment that a text links.
type file struct {
	url  string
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

// filesIn finds the links to this GitHub's and github.com's gists and attachments.
func (s Site) filesIn(text string) (files []file) {
	if !mayLinkFile(text) {
		return nil
	}
	for _, link := range linkInText.FindAllString(text, -1) {
		link = strings.TrimRight(link, ".")
		u, err := url.Parse(link)
		if err != nil {
			continue
		}
		found, host := file{url: link}, strings.ToLower(u.Host)
		gist, onGistHost := u.Path, slices.Contains([]string{"gist.github.com", "gist.githubusercontent.com", "gist." + s.Web.Host}, host)
		if host == s.Web.Host && strings.HasPrefix(u.Path, "/gist/") {
			gist, onGistHost = strings.TrimPrefix(u.Path, "/gist"), true
		}
		if m := gistPath.FindStringSubmatch(gist); m != nil && onGistHost {
			found.gist = m[1]
		} else if host != s.Web.Host && host != "github.com" || !attachmentPath.MatchString(u.Path) || slices.Contains(notLogs, strings.ToLower(path.Ext(u.Path))) {
			continue
		}
		if !slices.ContainsFunc(files, func(f file) bool { return f.url == link || f.gist != "" && f.gist == found.gist }) {
			if files = append(files, found); len(files) == maxFiles {
				break
			}
		}
	}
	return files
}

// readFile returns nil for a file without a crash.
func (r *run) readFile(ctx context.Context, f file) (*ingest.Reading, error) {
	ctx, cancel := context.WithTimeout(ctx, fileTimeout)
	defer cancel()
	open := r.openAttachment
	if f.gist != "" {
		open = r.openGist
	}
	log, err := open(ctx, f)
	if err != nil {
		return nil, err
	}
	limited := &io.LimitedReader{R: log, N: maxExpanded}
	reading, err := readLog(limited)
	if err == nil && reading == nil && limited.N == 0 {
		return nil, fmt.Errorf("its first %d MiB hold no crash, and the rest was not read", maxExpanded>>20)
	}
	return reading, err
}

func (r *run) openGist(ctx context.Context, f file) (io.Reader, error) {
	var gist gh.Gist
	// An App's token is no good for gists.
	if _, err := r.clientWith(r.config.Token).get(ctx, "gists/"+f.gist, "", &gist); err != nil {
		return nil, err
	}
	var text bytes.Buffer
	downloads := 0
	for _, name := range slices.Sorted(maps.Keys(gist.Files)) {
		part := gist.Files[name]
		content := []byte(part.GetContent())
		if part.GetSize() > len(content) && part.GetRawURL() != "" && downloads < maxFiles && text.Len() < maxDownload {
			var err error
			if content, err = r.Site.download(ctx, part.GetRawURL()); err != nil {
				return nil, err
			}
			downloads++
		}
		text.Write(content)
		text.WriteString("\n\n")
	}
	return &text, nil
}

func (r *run) openAttachment(ctx context.Context, f file) (io.Reader, error) {
	content, err := r.Site.download(ctx, f.url)
	switch {
	case err != nil:
		return nil, err
	case bytes.HasPrefix(content, []byte("\x1f\x8b")):
		return gzip.NewReader(bytes.NewReader(content))
	case bytes.HasPrefix(content, []byte("PK\x03\x04")):
		return unzip(ctx, content)
	}
	return bytes.NewReader(content), nil
}

// unzip streams an archive's files, one after another, until ctx ends.
func unzip(ctx context.Context, content []byte) (io.Reader, error) {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, err
	}
	logs, out := io.Pipe()
	context.AfterFunc(ctx, func() { out.CloseWithError(ctx.Err()) })
	go func() {
		var err error
		for _, f := range archive.File {
			var in io.ReadCloser
			if in, err = f.Open(); err != nil {
				break
			}
			_, err = io.Copy(out, io.MultiReader(in, strings.NewReader("\n\n")))
			if err = cmp.Or(err, in.Close()); err != nil {
				break
			}
		}
		out.CloseWithError(err)
	}()
	return logs, nil
}

var errForeignHost = errors.New("it is not on one of the configured GitHub's hosts")

// download sends no credentials, and follows redirects only among GitHub's own hosts.
func (s Site) download(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || !s.servesFiles(request.URL) {
		return nil, errForeignHost
	}
	files := http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if !s.servesFiles(next.URL) || len(via) > maxRedirects {
			return errForeignHost
		}
		return nil
	}}
	response, err := files.Do(request)
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err) // without the address, which may be signed
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusNotFound, strings.HasPrefix(response.Request.URL.Path, "/login"):
		return nil, errors.New("it is gone, or only a browser that is signed in can read it")
	case response.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("GitHub answered %d", response.StatusCode)
	}
	content, err := io.ReadAll(io.LimitReader(response.Body, maxDownload+1))
	if len(content) > maxDownload {
		return nil, fmt.Errorf("it is over the limit of %d MiB", maxDownload>>20)
	}
	return content, err
}
