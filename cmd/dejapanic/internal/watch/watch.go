// Package watch runs a command as if it were not there, and reads its output on the way.
package watch

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"sync"
	"time"

	"github.com/dejapanic/dejapanic/internal/guard"
)

// dumpTime is how long a hung command gets to print its goroutines and exit.
const dumpTime = 15 * time.Second

// Result is how a command ended.
type Result struct {
	status exitStatus
	// Hung says that it was sent SIGQUIT for its silence.
	Hung bool
}

// Success reports whether the command exited with 0.
func (r Result) Success() bool { return r.Code() == 0 }

// Options says how to watch a command.
type Options struct {
	// HangAfter, if above zero, is the silence after which the command is asked for a goroutine dump.
	HangAfter time.Duration
	// Service gives signals to the command alone, as a container's runtime would, and not to its children.
	// Those that come after its end are ignored, so that the caller can still send its last crash.
	Service bool
}

// Run passes a command's input, output and signals through. It calls read, in a
// goroutine of its own, for each stream of output.
func Run(args []string, opts Options, read func(io.Reader)) (Result, error) {
	streams, err := openStreams()
	if err != nil {
		return Result{}, err
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, streams[0].child, streams[len(streams)-1].child
	target := prepare(cmd, opts)
	signals := make(chan os.Signal, 16)
	for _, s := range passedSignals(opts) {
		if !signal.Ignored(s) { // as under nohup, which the command then inherits
			signal.Notify(signals, s)
		}
	}
	if !opts.Service {
		defer signal.Stop(signals)
	}

	err = cmd.Start()
	var reading sync.WaitGroup
	var output activity
	for _, s := range streams {
		s.child.Close()
		s.activity = &output
		reading.Go(func() {
			defer s.pipe.Close()
			guard.Do(func() { read(s) })
			_, _ = io.Copy(io.Discard, s) // the output goes through, whatever read did
		})
	}
	defer reading.Wait()
	if err != nil {
		return Result{}, err
	}

	exited := make(chan struct{})
	var status exitStatus
	go func() {
		status = target.wait()
		close(exited)
	}()
	hung := supervise(target, signals, exited, opts.HangAfter, &output)
	for _, s := range streams {
		s.finish()
	}
	return Result{status, hung}, nil
}

// supervise passes signals on and watches for silence, until the command exits.
func supervise(target process, signals <-chan os.Signal, exited <-chan struct{}, hangAfter time.Duration, output *activity) (hung bool) {
	var checks, deadline <-chan time.Time
	if hangAfter > 0 {
		checks = time.Tick(min(hangAfter/10+time.Millisecond, time.Second))
	}
	seen, quietSince := int64(0), time.Now()
	for {
		select {
		case <-exited:
			return hung
		case s := <-signals:
			target.pass(s)
		case now := <-checks:
			if n := output.writes.Load(); n != seen || output.writing.Load() > 0 {
				seen, quietSince = n, now
			} else if now.Sub(quietSince) >= hangAfter {
				fmt.Fprintf(os.Stderr, "dejapanic: no output for %v, so sending SIGQUIT for a goroutine dump\n", hangAfter)
				hung, checks, deadline = true, nil, time.After(dumpTime)
				target.quit()
			}
		case <-deadline:
			target.kill()
		}
	}
}
