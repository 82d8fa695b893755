package cluster_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/cluster"
	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/cluster/statement"
	"github.com/dejapanic/dejapanic/parse"
)

func TestRules(t *testing.T) {
	seen := map[string]bool{}
	for _, rule := range cluster.AllRules() {
		t.Run(rule.ID, func(t *testing.T) {
			if seen[rule.ID] || rule.Reason == "" {
				t.Fatal("a rule needs an id of its own, and a reason")
			}
			seen[rule.ID] = true
			a, b := exampleCrash(rule.Example[0]), exampleCrash(rule.Example[1])
			for _, order := range [][2]*cluster.Fingerprint{{a, b}, {b, a}} {
				got, applied := cluster.Compare(order[0], order[1], shelf), cluster.Applied(order[0], order[1], shelf)
				if !slices.Contains(applied, rule.ID) || got.Same != rule.Same {
					t.Errorf("same: %t, by the rules %v: %s", got.Same, applied, got.Reason)
				}
				if strings.Contains(got.Reason, "{") {
					t.Errorf("the reason has an unknown placeholder: %s", got.Reason)
				}
			}
		})
	}
}

var shortMessages = map[string]string{
	"nil": nilPointer, "index": outOfRange, "unusual": unusual, "overflow": overflow, "map read": mapRead, "map write": mapWrite,
}

// exampleCrash reads one side of a rule's example.
func exampleCrash(text string) *cluster.Fingerprint {
	var version string
	if rest, ok := strings.CutPrefix(text, "@"); ok {
		version, text, _ = strings.Cut(rest, " ")
	}
	parts := strings.Split(text, " | ")
	message, stacks := parts[0], parts[1:]
	var c *parse.Crash
	cause, explained := strings.CutPrefix(message, "dump ")
	if explained {
		message = "dump"
	}
	switch message {
	case "race":
		c = dataRace(stacks[0], stacks[len(stacks)-1])
	case "dump":
		for i := range stacks {
			stacks[i] = strings.Replace(stacks[i], ": ", " | ", 1)
		}
		c = dump(stacks...)
	case "overflow":
		c = crash(overflow, strings.Repeat(stacks[0]+" ", 60))
	default:
		c = crash(cmp.Or(shortMessages[message], message), stacks[0])
	}
	if failure, ok := strings.CutPrefix(message, "test: "); ok {
		c.Kind, c.Message, c.Frames = parse.KindFailure, failure, c.Frames[:1]
	}
	f := cluster.NewFingerprint(in(version, c))
	if cause == "idle" {
		f.Explained = &cluster.Explained{Stacks: f.Stacks, Idle: true}
	} else if explained {
		kind, culprit, _ := strings.Cut(cause, " ")
		f.Explained = &cluster.Explained{Cause: hang.Cause(kind), Culprits: []string{culprit}, Stacks: f.Stacks}
	}
	if message == "race" {
		f.Stacks = f.Stacks[:len(stacks)]
	} else if message != "dump" && len(stacks) > 1 {
		f.Statements = []statement.Statement{exampleStatement(*f.StatementFrame(shelf), stacks[1])}
	}
	return f
}

// exampleStatement describes the line marked ">" in a function written as "a(); >b()".
func exampleStatement(frame parse.Frame, body string) statement.Statement {
	name, _, _ := strings.Cut(frame.Name(), ".func")
	s := statement.Statement{Place: statement.Place{Path: frame.File, Func: name}, Line: frame.Line}
	for i, line := range strings.Split(body, "; ") {
		line, failed := strings.CutPrefix(line, ">")
		s.Lines = append(s.Lines, statement.HashOf(line))
		if failed {
			s.At, s.Text = i, line
			for _, letter := range line {
				s.Words = append(s.Words, statement.Hash(letter))
			}
		}
	}
	return s
}
