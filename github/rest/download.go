package rest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// MaxDownload is the most that GitHub lets anyone attach.
const MaxDownload = 25 << 20

var errForeignHost = errors.New("it is not on one of the configured GitHub's hosts")

// Download sends no credentials, and follows redirects only among GitHub's own hosts.
func (s Site) Download(ctx context.Context, address string) ([]byte, error) {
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
	content, err := io.ReadAll(io.LimitReader(response.Body, MaxDownload+1))
	if len(content) > MaxDownload {
		return nil, fmt.Errorf("it is over the limit of %d MiB", MaxDownload>>20)
	}
	return content, err
}

// servesFiles reports whether an address is on a host where this GitHub keeps gists and attachments.
func (s Site) servesFiles(u *url.URL) bool {
	host := strings.ToLower(u.Host)
	return u.Scheme == s.Web.Scheme && u.User == nil && (host == s.Web.Host || strings.HasSuffix(host, "."+s.Web.Host) ||
		s.Web.Host == "github.com" && strings.HasSuffix(host, ".githubusercontent.com"))
}
