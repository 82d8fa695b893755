// Package press holds Orchard's failures.
package press

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"sync"
	"syscall"
	"time"
)

// Failures maps a name to a way of failing.
var Failures = map[string]func(){
	"nil":       func() { weigh(nil) },
	"chain":     chain,
	"repanic":   repanic,
	"lines":     lines,
	"overflow":  func() { stack(0) },
	"unlock":    unlock,
	"deadlock":  func() { new(Queue).Drain() },
	"http":      serve,
	"logged":    logged,
	"callers":   callers,
	"ancestors": ancestors,
	"labels":    labels,
	"quit":      func() { hang(func() { syscall.Kill(os.Getpid(), syscall.SIGQUIT); time.Sleep(time.Minute) }) },
	"profile1":  func() { hang(func() { pprof.Lookup("goroutine").WriteTo(os.Stderr, 1) }) },
	"profile2":  func() { hang(func() { pprof.Lookup("goroutine").WriteTo(os.Stderr, 2) }) },
}

// Crate holds apples.
type Crate struct{ Apples []int }

// First returns the first apple's weight.
//
//go:noinline
func (c *Crate) First(unit string, scale int) int {
	return c.Apples[0] * scale // site: nil system chain repanic http logged ancestors labels subtest
}

func weigh(c *Crate) { fmt.Println(c.First("g", 7)) }

func chain() {
	defer func() { panic(fmt.Sprint("giving up after ", recover())) }()
	weigh(&Crate{})
}

func repanic() {
	defer func() { panic(recover()) }()
	weigh(&Crate{})
}

func lines() {
	panic(errors.New("bad recipe:\nsugar is missing\nyeast is missing")) // site: lines
}

func stack(n int) int { debug.SetMaxStack(1 << 16); return climb(n) }

func climb(n int) int { return climb(n+1) + 1 } // site: overflow

func unlock() {
	new(sync.Mutex).Unlock() // site: unlock
}

// Queue is never filled.
type Queue struct{ crates chan *Crate }

// Drain waits for a crate.
func (q *Queue) Drain() {
	q.crates = make(chan *Crate)
	<-q.crates // site: deadlock timeout quit profile1 profile2
}

func serve() {
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	go http.Serve(listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { weigh(nil) }))
	http.Post("http://"+listener.Addr().String(), "text/plain", nil)
}

func logged() {
	defer func() { log.Printf("recovered from panic: %v\n%s", recover(), debug.Stack()) }()
	weigh(&Crate{})
}

// callers prints frames alone, as zap and pkg/errors do.
func callers() {
	pcs := make([]uintptr, 32)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(1, pcs)]) // site: callers
	log.Print("the press is jammed")
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		fmt.Fprintf(os.Stderr, "%s\n\t%s:%d\n", frame.Function, frame.File, frame.Line)
	}
}

func ancestors() {
	go func() { go weigh(nil) }()
	time.Sleep(time.Minute)
}

func labels() {
	pprof.Do(context.Background(), pprof.Labels("route", "/crates[7]"), func(context.Context) { weigh(nil) })
}

func hang(dump func()) {
	for i := 0; i < 3; i++ {
		go new(Queue).Drain()
	}
	go func() { time.Sleep(100 * time.Millisecond); dump(); os.Exit(0) }()
	new(Queue).Drain()
}
