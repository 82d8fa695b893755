// Package follow sends the crashes of a running service as they appear.
//
// There are three stages, and none waits for the next where that could slow the service. Sources put
// their text in the backlog. One goroutine cuts it into crashes and puts those in the spool. Another sends them.
package follow

import (
	"context"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/client"
	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/spool"
	"github.com/dejapanic/dejapanic/internal/label"
	"github.com/dejapanic/dejapanic/web/api/wire"
)

// tick is how often files are looked at, silences measured and crashes spooled.
const tick = 100 * time.Millisecond

// Options says where the crashes go, and what is known of them.
type Options struct {
	Server  *client.Client
	Project string
	// Identity tells this follower from others that share the spool: its token, and what it follows.
	Identity string
	// Build is the version, commit and so on, as the API takes them.
	Build  url.Values
	Labels label.Set
	// Host is the default for the label "host". It is empty if the user gave that label.
	Host string
	// Spool and SpoolLimit override the spool's default folder and size.
	Spool      string
	SpoolLimit int
	// Say prints a line for the operator.
	Say func(format string, args ...any)
	// Answered is told of each report that the server has taken, and whether it is news or the first of its kind for a minute.
	Answered func(report wire.Report, first bool)
}

// Follower takes the log of one service, from any of its sources.
type Follower struct {
	opts    Options
	notices *notices
	backlog *backlog
	spool   *spool.Spool
	sender  *sender
	// drained is closed when the backlog has ended, and its crashes are in the spool.
	drained chan struct{}
	// exitingSoon says that a signal has come, so nothing may wait for the server any more.
	exitingSoon atomic.Bool
}

// Start begins by sending what an earlier follower has left.
func Start(opts Options) *Follower {
	f := &Follower{opts: opts, notices: newNotices(opts.Say), drained: make(chan struct{})}
	folder, err := spool.Prepare(opts.Spool, opts.Server.Address()+" "+strings.ToLower(opts.Project))
	if err != nil {
		opts.Say("warning: while the server is down, crashes can only wait in memory (%v): set --spool or DEJAPANIC_SPOOL to a folder that can be written", err)
	}
	if opts.SpoolLimit == 0 {
		opts.SpoolLimit = spool.DiskLimit
	}
	f.spool = spool.New(folder, opts.SpoolLimit, func(err error) { f.notices.add(spoolTrouble, 1, err) })
	f.spool.NoteSender(opts.sender(false))
	f.adoptStranded()
	f.backlog = newBacklog(func(bytes int) { f.notices.add(skippedLog, bytes, nil) })
	f.sender = startSender(opts, f.spool, f.notices)
	go func() {
		defer close(f.drained)
		newFinder(f).run()
	}()
	return f
}

// Finish sends the last crashes, once the sources have returned. It gives up when the server has taken none
// for as long as patience, or grace after stopped is done. It reports whether
// nothing was lost or refused: to leave crashes on disk for a server that is down is no failure.
func (f *Follower) Finish(stopped context.Context, grace, patience time.Duration) (ok bool) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(stopped, func() {
		f.exitingSoon.Store(true)
		// Reading gets most of the time: what is not read is lost, and what is not sent waits in the spool.
		time.AfterFunc(grace*2/3, f.backlog.skipToEnd)
		time.AfterFunc(grace, cancel)
	})()
	f.backlog.close()
	<-f.drained
	refused := f.sender.finish(ctx, patience)
	onDisk, inMemory := f.spool.Waiting()
	if onDisk > 0 {
		f.opts.Say("crashes that wait in %s for the next start: %d", f.spool.Folder(), onDisk)
	}
	if inMemory > 0 {
		f.notices.add(lostAtExit, inMemory, nil)
	}
	return !f.notices.close() && !refused
}
