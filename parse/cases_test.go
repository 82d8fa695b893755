package parse_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/parse"
)

var update = flag.Bool("update", false, "rewrite the expectations in testdata/cases")

// caseDivider stands between a case's expected reading and its log.
const caseDivider = "-- log --\n"

type logCase struct{ file, want, log string }

func cases(t testing.TB) (all []logCase) {
	files, _ := filepath.Glob("testdata/cases/*.txt")
	if len(files) == 0 {
		t.Fatal("no cases")
	}
	for _, file := range files {
		want, log, _ := strings.Cut(readFile(t, file), caseDivider)
		all = append(all, logCase{file, want, log})
	}
	return all
}

func TestCases(t *testing.T) {
	for _, c := range cases(t) {
		t.Run(filepath.Base(c.file), func(t *testing.T) {
			got := describe(read(t, c.log))
			if *update {
				if err := os.WriteFile(c.file, []byte(got+caseDivider+c.log), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if got != c.want {
				t.Errorf("got:\n%swant:\n%s", got, c.want)
			}
		})
	}
}

func describe(report *parse.Report) string {
	var out strings.Builder
	if len(report.Crashes) == 0 {
		fmt.Fprintln(&out, strings.TrimSpace("no crash "+report.Language))
	}
	for _, c := range report.Crashes {
		fmt.Fprintf(&out, "%s %q, %d frames, %d goroutines\n", c.Kind, c.Message, len(c.Frames), c.GoroutineCount())
		if i := c.Site(nil); i >= 0 {
			fmt.Fprintf(&out, "  site %s %s:%d\n", c.Frames[i].Func, c.Frames[i].File, c.Frames[i].Line)
		}
		for _, fact := range [][2]string{
			{"test", c.Test}, {"version", c.Version}, {"signal", c.Signal}, {"address", c.FaultAddress},
			{"go", c.GoVersion}, {"os", c.OS}, {"arch", c.Arch},
		} {
			if fact[1] != "" {
				fmt.Fprintf(&out, "  %s %s\n", fact[0], fact[1])
			}
		}
		if c.Truncated {
			out.WriteString("  truncated\n")
		}
	}
	for _, warning := range report.Warnings {
		fmt.Fprintln(&out, "warning:", warning)
	}
	return out.String()
}
