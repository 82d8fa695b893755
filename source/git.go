package source

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/internal/version"
)

// gitCommand prepares git to run with no settings of the user's or the system's.
// A repository's own settings could name programs to run or hosts to ask, so
// those are overridden.
func gitCommand(ctx context.Context, gitDir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"--git-dir=" + gitDir, "--no-pager", "--no-replace-objects",
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=", "-c", "log.showSignature=false", "-c", "color.ui=never",
	}, args...)...)
	cmd.Env = []string{
		"LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_TERMINAL_PROMPT=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=",
	}
	cmd.Env = append(cmd.Env, inherited("PATH", "SystemRoot")...)
	cmd.WaitDelay = time.Second // a transport that git started may hold its pipes
	return cmd
}

func inherited(names ...string) (env []string) {
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// git runs a command that only reads, and returns what it printed.
func (r *Repo) git(ctx context.Context, args ...string) (string, error) {
	out, err := gitCommand(ctx, r.gitDir, args...).Output()
	return string(out), gitError(ctx, args[0], err)
}

// stream runs a command whose records end in NUL, and visits each as it comes.
func (r *Repo) stream(ctx context.Context, input io.Reader, visit func(record string), args ...string) error {
	return r.streamUntil(ctx, 0, input, visit, args...)
}

func (r *Repo) streamUntil(ctx context.Context, end byte, input io.Reader, visit func(record string), args ...string) error {
	var complaint bytes.Buffer
	cmd := gitCommand(ctx, r.gitDir, args...)
	cmd.Stdin, cmd.Stderr, cmd.Env = input, &complaint, append(cmd.Env, "GIT_FLUSH=0")
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return gitError(ctx, args[0], err)
	}
	for in := bufio.NewReaderSize(pipe, 64<<10); ; {
		record, err := in.ReadString(end)
		if err != nil { // how git exits tells what went wrong
			break
		}
		visit(record[:len(record)-1])
	}
	err = cmd.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		exit.Stderr = complaint.Bytes()
	}
	return gitError(ctx, args[0], err)
}

// gitError puts git's own words in place of its exit status.
func gitError(ctx context.Context, command string, err error) error {
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("reading source needs the git program, which is not installed")
	case exited && len(exit.Stderr) > 0:
		first, _, _ := strings.Cut(string(exit.Stderr), "\n")
		return fmt.Errorf("git %s: %s", command, strings.TrimPrefix(first, "fatal: "))
	}
	return fmt.Errorf("git %s: %w", command, err)
}

// answeredNo reports whether git exited with 1 and no complaint, which is how
// grep and merge-base say no.
func answeredNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// maxObject bounds what is read of one file or directory. Larger files are generated.
const maxObject = 4 << 20

// An object is a file, a directory or a commit. Its data is valid only during the visit.
type object struct {
	id       string
	data     []byte
	tooLarge bool
}

// readObjects visits those of the named objects that exist. No name may hold a line break.
func (r *Repo) readObjects(ctx context.Context, names []string, visit func(i int, o object)) error {
	const manyRestarts = 16
	for start, restarts := 0, 0; start < len(names); restarts++ {
		if restarts == manyRestarts {
			var err error
			names, err = r.withoutMissing(ctx, names)
			if err != nil {
				return err
			}
		}
		answered, err := r.catFile(ctx, names[start:], func(i int, o object) { visit(start+i, o) })
		if !errors.Is(err, errNotFetched) {
			return err
		}
		start += answered + 1
	}
	return nil
}

// withoutMissing replaces the hashes that a partial clone lacks by a name at which git does not stop.
func (r *Repo) withoutMissing(ctx context.Context, names []string) ([]string, error) {
	missing := map[string]bool{}
	for _, name := range names {
		missing[name] = version.IsCommit(name)
	}
	err := r.streamUntil(ctx, '\n', nil, func(id string) { delete(missing, id) }, "cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)")
	names = slices.Clone(names)
	for i, name := range names {
		if missing[name] {
			names[i] = "refs/missing"
		}
	}
	return names, err
}

// errNotFetched says that git has stopped at an object which a partial clone lacks. Newer releases call it missing, and go on.
var errNotFetched = errors.New("a partial clone lacks the object")

// catFile is one try of readObjects. It returns for how many of the names git has answered.
func (r *Repo) catFile(ctx context.Context, names []string, visit func(i int, o object)) (answered int, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var complaint strings.Builder
	cmd := gitCommand(ctx, r.gitDir, "cat-file", "--batch", "--buffer")
	cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(names, "\n")+"\n"), &complaint
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return 0, gitError(ctx, "cat-file", err)
	}
	answered, err = scanObjects(bufio.NewReaderSize(pipe, 64<<10), len(names), visit)
	if err == nil {
		return answered, gitError(ctx, "cat-file", cmd.Wait())
	}
	err = gitError(ctx, "cat-file", err)
	stop()
	_ = cmd.Wait() // it has failed, or was just killed
	if strings.Contains(complaint.String(), "from promisor remote") {
		return answered, errNotFetched
	}
	return answered, err
}

// scanObjects reads answers of the form "ID TYPE SIZE\nDATA\n", or "NAME missing\n".
func scanObjects(in *bufio.Reader, count int, visit func(i int, o object)) (answered int, err error) {
	var data bytes.Buffer
	for i := range count {
		header, err := in.ReadString('\n')
		if err != nil {
			return i, err
		}
		fields := strings.Fields(header)
		size, err := strconv.ParseInt(fields[len(fields)-1], 10, 64)
		if err != nil {
			continue
		}
		data.Reset()
		var to io.Writer = &data
		if size > maxObject {
			to = io.Discard
		}
		if _, err := io.CopyN(to, in, size+1); err != nil {
			return i, err
		}
		visit(i, object{id: fields[0], data: bytes.TrimSuffix(data.Bytes(), []byte("\n")), tooLarge: size > maxObject})
	}
	return count, nil
}
