package source

import (
	"context"
	"encoding/base64"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Remote is a repository to read: a git address, or a directory of this machine.
type Remote struct {
	address string // without credentials
	local   bool
	// authorization is the value of an HTTP header, or empty.
	authorization string
}

// ErrAddress is the error for a text that names no repository. It does not
// repeat the text, which may hold credentials.
var ErrAddress = errors.New("the url must be an https, http, ssh or git address without a query, or an absolute path")

var scpAddress = regexp.MustCompile(`^\w[\w.-]*@\w[\w.-]*:[\w~/][\w.~/-]*$`)

// ParseRemote reads an address. It may have a user and a password for HTTP.
func ParseRemote(address string) (Remote, error) {
	if filepath.IsAbs(address) {
		return Remote{address: address, local: true}, nil
	}
	if scpAddress.MatchString(address) {
		return Remote{address: address}, nil
	}
	u, err := url.Parse(address)
	if err != nil || u.RawQuery != "" || u.Fragment != "" {
		return Remote{}, ErrAddress
	}
	password, hasPassword := u.User.Password()
	switch {
	case u.Scheme == "file" && u.Host == "" && u.Path != "":
		return Remote{address: u.Path, local: true}, nil
	case u.Host == "" || strings.HasPrefix(u.Host, "-"):
	case u.Scheme == "https" || u.Scheme == "http":
		user := u.User
		u.User = nil
		if user == nil {
			return Remote{address: u.String()}, nil
		}
		return Remote{address: u.String()}.As(user.Username(), password), nil
	case (u.Scheme == "ssh" || u.Scheme == "git") && !hasPassword:
		return Remote{address: address}, nil
	}
	return Remote{}, ErrAddress
}

// As returns the remote with credentials for HTTP.
func (r Remote) As(user, password string) Remote {
	r.authorization = "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
	return r
}

// String returns the address without its credentials.
func (r Remote) String() string { return r.address }

// Local reports whether the remote is a directory, which is read where it lies.
func (r Remote) Local() bool { return r.local }

// defaultBranch is where a mirror keeps the remote's HEAD.
const defaultBranch = "refs/default/HEAD"

// Fetch brings the bare repository in dir, which it creates if need be, in line
// with the remote's branches and tags.
func (r Remote) Fetch(ctx context.Context, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	mirror := Repo{gitDir: dir}
	for _, args := range [][]string{{"init", "--quiet", "--bare", "--template="}, {"symbolic-ref", "HEAD", defaultBranch}} {
		if _, err := mirror.git(ctx, args...); err != nil {
			return err
		}
	}
	const stalled = "30" // seconds
	cmd := gitCommand(ctx, dir,
		"-c", "gc.autoDetach=false", "-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime="+stalled,
		"fetch", "--quiet", "--prune", "--no-write-fetch-head", "--", r.address,
		"+HEAD:"+defaultBranch, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
	cmd.Env = append(cmd.Env, "GIT_ALLOW_PROTOCOL=https:http:ssh:git", "GIT_SSH_COMMAND=ssh -o BatchMode=yes -o ConnectTimeout="+stalled)
	cmd.Env = append(cmd.Env, inherited("SSH_AUTH_SOCK", "SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO",
		"HTTPS_PROXY", "https_proxy", "http_proxy", "NO_PROXY", "no_proxy")...)
	if r.authorization != "" {
		// Arguments show in a list of processes, and the environment does not. A
		// redirect would take the header to another host.
		cmd.Env = append(cmd.Env, "GIT_CONFIG_COUNT=2",
			"GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0=Authorization: "+r.authorization,
			"GIT_CONFIG_KEY_1=http.followRedirects", "GIT_CONFIG_VALUE_1=false")
	}
	_, err := cmd.Output()
	err = gitError(ctx, "fetch", err)
	if err != nil && strings.Contains(err.Error(), "terminal prompts disabled") {
		return errors.New("the repository does not exist, or needs other credentials")
	}
	return err
}
