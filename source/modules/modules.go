// Package modules reads the code of Go modules, from the machine's module cache or a module proxy.
package modules

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

// These bound what one question may cost. Few modules come near them.
const (
	maxZip  = 64 << 20
	maxList = 1 << 20
	maxFile = 4 << 20
	timeout = time.Minute
)

// Reader serves as source.Dependencies. The zero value has no module.
type Reader struct {
	// Cache is the folder that GOMODCACHE names, or empty.
	Cache string
	// Private holds patterns as GOPRIVATE does. The proxy is never told of a module that matches.
	Private string

	proxy  string
	client *http.Client
	// fetched holds files from the proxy. A version never changes, and a server asks again after each push.
	fetched *lru.Cache[string, string]
}

// UseProxy has the reader ask a proxy for what the cache lacks. An empty address names none.
func (r *Reader) UseProxy(address string) error {
	r.fetched, _ = lru.New[string, string](256) // it fails only for a size below 1
	u, err := url.Parse(address)
	switch {
	case address == "":
		return nil
	case err == nil && u.Scheme == "https" && u.Host != "":
		r.proxy, r.client = address, &http.Client{Timeout: timeout, CheckRedirect: onlyHTTPS}
	case err == nil && u.Scheme == "file" && u.Host == "" && u.Path != "":
		r.proxy, r.client = "file:///", &http.Client{Transport: http.NewFileTransport(http.Dir(u.Path))}
	default:
		return errors.New("the module proxy must be one https or file address, such as https://proxy.golang.org")
	}
	return nil
}

func onlyHTTPS(next *http.Request, before []*http.Request) error {
	if next.URL.Scheme != "https" || len(before) > 5 {
		return errors.New("bad redirect")
	}
	return nil
}

// Versions lists a module's versions in the cache, and its releases at the proxy.
func (r *Reader) Versions(ctx context.Context, path string) (versions []string, err error) {
	escaped, err := module.EscapePath(path)
	if err != nil {
		return nil, err
	}
	if r.Cache != "" {
		folders, _ := os.ReadDir(filepath.Dir(filepath.Join(r.Cache, escaped))) // there is none until a module is downloaded
		for _, folder := range folders {
			name, version, _ := strings.Cut(folder.Name(), "@")
			if version, err := module.UnescapeVersion(version); err == nil && name == filepath.Base(escaped) {
				versions = append(versions, version)
			}
		}
	}
	if r.whyNotAsk(path) != "" {
		return versions, nil
	}
	list, err := r.get(ctx, escaped+"/@v/list", maxList)
	for version := range strings.FieldsSeq(string(list)) {
		if semver.IsValid(version) && semver.Prerelease(version) == "" {
			versions = append(versions, version)
		}
	}
	return versions, err
}

// File returns a file by its path in a module, or "" if that version has none.
func (r *Reader) File(ctx context.Context, path, version, file string) (string, error) {
	escaped, pathErr := module.EscapePath(path)
	escapedVersion, versionErr := module.EscapeVersion(version)
	if errors.Join(pathErr, versionErr, module.CheckFilePath(file)) != nil {
		return "", errors.New("the dump names no file of a module")
	}
	folder := filepath.Join(r.Cache, escaped+"@"+escapedVersion)
	if _, err := os.Stat(folder); err == nil && r.Cache != "" {
		return readFile(os.DirFS(folder), file)
	}
	if why := r.whyNotAsk(path); why != "" {
		return "", fmt.Errorf("%s is not at hand, and %s", version, why)
	}
	name := path + "@" + version + "/" + file
	if text, ok := r.fetched.Get(name); ok {
		return text, nil
	}
	data, err := r.get(ctx, escaped+"/@v/"+escapedVersion+".zip", maxZip)
	if err != nil {
		return "", err
	}
	files, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return "", fmt.Errorf("the proxy's %s is no zip file", version)
	}
	text, err := readFile(files, name)
	if err == nil {
		r.fetched.Add(name, text)
	}
	return text, err
}

// whyNotAsk returns "" if the proxy may be asked about a module.
func (r *Reader) whyNotAsk(path string) string {
	switch {
	case r.client == nil:
		return "no --goproxy is set"
	case module.MatchPrefixPatterns(r.Private, path):
		return "GOPRIVATE keeps it from the proxy"
	}
	return ""
}

// get's errors leave out the address, which may hold credentials.
func (r *Reader) get(ctx context.Context, path string, limit int64) ([]byte, error) {
	errDown := errors.New("the module proxy did not answer")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(r.proxy, "/")+"/"+path, nil)
	if err != nil {
		return nil, errDown
	}
	response, err := r.client.Do(request)
	if err != nil {
		return nil, errDown
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the module proxy answered %d", response.StatusCode)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if err != nil {
		return nil, errDown
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("the module proxy's answer is over %d MiB", limit>>20)
	}
	return data, nil
}

func readFile(files fs.FS, name string) (string, error) {
	file, err := files.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", errors.New("its file could not be opened")
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	if err != nil || len(text) > maxFile {
		return "", errors.New("its file is damaged or too large")
	}
	return string(text), nil
}
