// Command storm logs recovered panics of three kinds among ordinary lines: storm text|json PER-SECOND SECONDS.
package main

import (
	"bufio"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
	"time"
)

var (
	shelf  []int
	counts map[int]int
	paths  = []string{"/", "/books", "/books/dune/cover", "/members/ann?tab=loans"}
	bugs   = []func(int){
		func(n int) { shelf[n]++ },
		func(n int) { counts[n]++ },
		func(n int) { panic(fmt.Errorf("request %016x: the ledger is %d behind", rand.Uint64(), n)) },
	}
)

// stackOf really panics. Doing so for each line would take a core, so the lines only change its numbers.
func stackOf(bug func(int)) (stack string) {
	defer func() { _, stack = recover(), string(debug.Stack()) }()
	bug(1)
	return ""
}

func messageOf(bug func(int), n int) (message any) {
	defer func() { message = recover() }()
	bug(n)
	return nil
}

func main() {
	perSecond, _ := strconv.Atoi(os.Args[2])
	seconds, _ := strconv.Atoi(os.Args[3])
	var stacks []string
	for _, bug := range bugs {
		stacks = append(stacks, strings.TrimPrefix(stackOf(bug), "goroutine 1 "))
	}
	out := bufio.NewWriterSize(os.Stderr, 64<<10)
	defer out.Flush()
	records, start := slog.New(slog.NewJSONHandler(out, nil)), time.Now()
	for n := range perSecond * seconds {
		if n%100 == 0 {
			out.Flush()
			time.Sleep(time.Until(start.Add(time.Duration(n) * time.Second / time.Duration(perSecond))))
		}
		i, path := rand.N(len(bugs)), paths[rand.N(len(paths))]
		message := messageOf(bugs[i], n)
		stack := fmt.Sprintf("goroutine %d %s", n+2, strings.ReplaceAll(stacks[i], "(0x", fmt.Sprintf("(0x%x", n)))
		if os.Args[1] == "json" {
			records.Info("served", "path", path, "took", rand.N(time.Second))
			records.Error("panic recovered", "path", path, "request", fmt.Sprintf("%016x", rand.Uint64()), "error", message, "stack", stack)
			continue
		}
		now := time.Now().Format("2006/01/02 15:04:05")
		fmt.Fprintf(out, "%s served %s in %v\n", now, path, rand.N(time.Second))
		fmt.Fprintf(out, "%s http: panic serving 10.0.0.%d:%d: %v\n%s", now, rand.N(250), rand.N(60000), message, stack)
	}
}
