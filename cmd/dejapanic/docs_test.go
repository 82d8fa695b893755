//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/dejapanic/dejapanic/github/githubtest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// shownCommand matches an indented command, with its continued lines.
var shownCommand = regexp.MustCompile(`(?m)^    ((?:[A-Z_]+=(?:\$\(.*?\)|\S+) )*(?:dejapanic|curl|kubectl|echo) (?:.*\\\n)*.*)$`)

// TestShownCommands runs the commands of each page, and of each command's help, in turn.
func TestShownCommands(t *testing.T) {
	t.Parallel()
	pages, err := filepath.Glob("../../docs/*.md")
	check(t, err)
	texts := map[string]string{}
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		check(t, err)
		texts[filepath.Base(page)] = string(text)
	}
	check(t, kong.Visit(newParser().Model, func(node kong.Visitable, next kong.Next) error {
		if command, ok := node.(*kong.Node); ok && command.Type == kong.CommandNode {
			if texts[command.Path()] = command.Detail; !shownCommand.MatchString(command.Detail) {
				t.Errorf("the help of %s has no example", command.Path())
			}
		}
		return next(nil)
	}))
	for name, text := range texts {
		commands := shownCommand.FindAllStringSubmatch(text, -1)
		if len(commands) == 0 {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			reader := newReader(t)
			for _, command := range commands {
				reader.run(command[1])
			}
		})
	}
}

// A reader of the docs has a server with three crashes, a GitHub, and a folder of logs.
type reader struct {
	t      *testing.T
	dir    string
	env    []string
	server *webtest.Server
	github string
}

func newReader(t *testing.T) reader {
	r := reader{t: t, dir: t.TempDir()}
	crash, github := sample.Text("nil-author", "v1.1.0"), githubtest.New(t)
	for _, repo := range []*githubtest.Repo{github.Repo(sample.Project), github.Repo("owner/repo")} {
		repo.Issue("It crashes", crash)
		repo.Issue("It crashes again", sample.Text("nil-author", "v1.2.0"))
	}
	database := filepath.Join(r.dir, "dejapanic.db")
	check(t, os.Rename(storetest.New(t, "sqlite"), database))
	r.server, r.github = webtest.Start(t, web.Config{Database: database, GitHub: github.Config()}), github.URL
	for _, bug := range []string{"nil-author", "nil-cover", "page-index"} {
		r.server.Post(sample.Text(bug, "v1.0.0"), "")
		r.server.Admin("POST", webtest.Project+"/tokens", `{}`).Want(201)
	}
	r.server.Admin("POST", "/projects/"+sample.Project+"/github", "buttons=on").Want(303)
	for name, content := range map[string]string{
		"crash.log": crash, "crash.txt": crash, "test.log": crash, "old.txt": crash, "new.txt": crash, "logs/1.txt": crash,
		"hang.txt": sample.Text("lock-order", "v1.1.0"), "later.txt": sample.Text("lock-order", "v1.1.0"), "healthy.txt": sample.Text("audit-deadlock", "v1.1.0"),
		"src/README":                          "",
		".config/fish/completions/other.fish": "",
		// The other programs that the examples name.
		"bin/kubectl": "#!/bin/sh\ncat crash.log", "bin/gh": "#!/bin/sh\necho " + githubtest.Token,
		"bin/go": "#!/bin/sh\n", "bin/make": "#!/bin/sh\n", "bin/openssl": "#!/bin/sh\necho 0123456789abcdef",
	} {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(r.dir, name)), 0o700))
		check(t, os.WriteFile(filepath.Join(r.dir, name), []byte(content), 0o700))
	}
	check(t, sample.WriteRepository(t.Context(), filepath.Join(r.dir, "src/shelf"), sample.Revisions()))
	r.env = clientEnv(t, r.server)
	r.env = append(r.env, strings.Replace(r.env[0], "PATH=", "PATH="+r.dir+"/bin:", 1), "HOME="+r.dir, "TOKEN="+webtest.AdminToken,
		"DEJAPANIC_ADDR=127.0.0.1:0", "DEJAPANIC_GITHUB_URL="+github.URL)
	return r
}

var (
	examplePostgres = regexp.MustCompile(`postgres://\S*example\.com\S*`)
	exampleGitHub   = regexp.MustCompile(`https://github\.example\.com`)
)

func (r reader) run(shown string) {
	command := exampleGitHub.ReplaceAllString(strings.ReplaceAll(shown, "https://crashes.example.com", r.server.URL), r.github)
	command = examplePostgres.ReplaceAllStringFunc(command, func(string) string { return "'" + storetest.Blank(r.t, "postgres") + "'" })
	if strings.HasPrefix(command, "curl") {
		if _, err := exec.LookPath("curl"); err != nil {
			storetest.Missing(r.t, err)
		}
		command = strings.Replace(command, "curl", "curl -w %{response_code}", 1) + ` | grep '20[0-9]$'`
	}
	if strings.HasSuffix(command, "backup.jsonl.gz") && strings.Contains(command, "restore") {
		command = "dejapanic export backup.jsonl.gz && " + command
	}
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir, cmd.Env = r.dir, r.env
	if !strings.Contains(command, "dejapanic serve") {
		if out, err := cmd.CombinedOutput(); err != nil {
			r.t.Errorf("%s: %v\n%s", shown, err, out)
		}
		return
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	out, err := cmd.StdoutPipe()
	check(r.t, err)
	check(r.t, cmd.Start())
	if first, _ := bufio.NewReader(out).ReadString('\n'); !strings.Contains(first, "is listening on") {
		r.t.Errorf("%s printed %q", shown, first)
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) // it may have failed and gone
	_, _ = io.Copy(io.Discard, out)                     // until the server, not only its shell, has ended
	_ = cmd.Wait()
}
