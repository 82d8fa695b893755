package parse

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// exampleStacks spells out the capitals in the tables' examples.
var exampleStacks = strings.NewReplacer(
	"PLAIN", "goroutine 7 [running]:\n"+exampleFrames,
	"LOGGED", "goroutine 7 [running]:\n"+examplePrinting+exampleFrames,
	"PANICKED", "goroutine 7 [running]:\n"+examplePrinting+"panic({0x1, 0x2})\n\truntime/panic.go:792 +0x132\n"+exampleFrames,
)

const (
	examplePrinting = "runtime/debug.Stack()\n\truntime/debug/stack.go:26 +0x5e\n"
	exampleFrames   = "main.weigh(0x0)\n\t/src/press.go:46 +0x1d\nmain.main()\n\t/src/main.go:14 +0x8b\n"
)

// readExample returns an example's crashes, and the rules that announced them.
func readExample(t *testing.T, example string) (crashes []Crash, rules []string) {
	t.Helper()
	log := exampleStacks.Replace(example)
	if !MayHoldCrash(log) {
		t.Error("it shows no sign of a crash, so it would be missed in a long log")
	}
	report, err := Explain(strings.NewReader(log), func(step Step) {
		if step.Stage == stageAnnounce {
			rules = append(rules, step.Rule)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return report.Crashes, rules
}

func TestEachHeadlineForm(t *testing.T) {
	for _, form := range headlineForms {
		t.Run(form.name, func(t *testing.T) {
			crashes, rules := readExample(t, form.example+"\n\nPLAIN")
			if len(crashes) != 1 || crashes[0].Kind != form.kind || crashes[0].Message != form.want || !slices.Contains(rules, form.name) {
				t.Errorf("rules %q gave %+v", rules, crashes)
			}
		})
	}
}

func TestEachAnnouncer(t *testing.T) {
	for i, a := range announcers {
		t.Run(a.name, func(t *testing.T) {
			crashes, rules := readExample(t, a.example)
			if len(crashes) != 1 {
				t.Fatalf("%d crashes", len(crashes))
			}
			if got := fmt.Sprintf("%s: %s", crashes[0].Kind, crashes[0].Message); got != a.want {
				t.Errorf("got %q, want %q", got, a.want)
			}
			if byHeadlineForm := i == 0; !byHeadlineForm && !slices.Contains(rules, a.name) {
				t.Errorf("it was announced by %q", rules)
			}
		})
	}
}

func TestEachValueForm(t *testing.T) {
	for _, form := range valueForms {
		crashes, _ := readExample(t, form.example+"\nPANICKED")
		if !form.pattern.MatchString(form.example) || len(crashes) != 1 || crashes[0].Message != "no crates" {
			t.Errorf("%s gave %+v", form.example, crashes)
		}
	}
}

func TestEachClue(t *testing.T) {
	for _, c := range messageClues {
		raised := "runtime.gopanic"
		if c.kind == KindFatal {
			raised = "runtime.throw"
		}
		function := strings.Replace(c.function, "maps.", "internal/runtime/maps.", 1)
		log := fmt.Sprintf("%s\n\truntime/panic.go:1\n%s\n\truntime/x.go:1\nmain.main\n\t/src/main.go:14\n", raised, function)
		if crashes, _ := readExample(t, log); len(crashes) != 1 || crashes[0].Kind != c.kind || crashes[0].Message != c.message {
			t.Errorf("%s gave %+v", c.function, crashes)
		}
	}
}
