package symbol

import (
	"testing"

	"github.com/dejapanic/dejapanic/parse"
)

func TestOf(t *testing.T) {
	for printed, want := range map[string]string{
		"a.io/m/db.(*Pool).Get":                     "a.io/m/db Pool.Get",
		"a.io/m/v3/db.Pool.Get":                     "a.io/m/db Pool.Get",
		"a.io/app/vendor/a.io/m/db.(*Pool).Get":     "a.io/m/db Pool.Get",
		"a.io/m/db.(*Pool[...]).Get":                "a.io/m/db Pool.Get",
		"a.io/m/db.Map[go.shape.*a.io/m/x.T,[]int]": "a.io/m/db Map",
		"a.io/m/db.(*Pool).Get.func2.1":             "a.io/m/db Pool.Get.func",
		"a.io/m/db.Open.(*Pool).Get.func3":          "a.io/m/db Pool.Get.func",
		"a.io/m/db.(*Pool).Get.retry.func1":         "a.io/m/db retry.func",
		"a.io/m/db.Open.func1.retry.func2":          "a.io/m/db retry.func",
		"a.io/m/db.Open.func1.(*Pool).Get.2.1":      "a.io/m/db Pool.Get.func",
		"a.io/m/db.glob":                            "a.io/m/db glob",
		"a.io/m/db.(*Pool).Each-range1":             "a.io/m/db Pool.Each",
		"a.io/m/db.Open.func1-range2":               "a.io/m/db Open.func",
		"a.io/m/db.glob..func4":                     "a.io/m/db init in pool.go.func",
		"a.io/m/db.init.func1":                      "a.io/m/db init in pool.go.func",
		"a.io/m/db.init.12":                         "a.io/m/db init in pool.go",
		"a.io/m/db.(*Pool).init":                    "a.io/m/db Pool.init",
		"a.io/m/api/v1.Convert":                     "a.io/m/api/v1 Convert",
		"gopkg.in/yaml%2ev3.Unmarshal":              "gopkg.in/yaml Unmarshal",
		"panic":                                     " panic",
	} {
		s := Of(parse.Frame{Func: printed, File: `C:\src\pool.go`})
		if got := s.Package + " " + s.Local(); got != want || s.Generated {
			t.Errorf("%s: got %q (generated: %t), want %q", printed, got, s.Generated, want)
		}
	}
}

func TestCompilerWrappersAreGenerated(t *testing.T) {
	for _, printed := range []string{"main.(*T).Run-fm", "main.run.gowrap2", "main.run.deferwrap1", "main.run·dwrap·3", "main.(*T).(main.run)-fm"} {
		if !Of(parse.Frame{Func: printed}).Generated {
			t.Errorf("%s is not generated", printed)
		}
	}
}

func TestAPIVersion(t *testing.T) {
	for frame, want := range map[[2]string]string{
		{"a.io/m/api/v2.List", "/src/m/api/v2/list.go"}:                   "v2",
		{"a.io/m/v3/api/v2/user.List", "a.io/m/v3/api/v2/user/list.go"}:   "v2",
		{"app/api/v2.List", "/src/api/v2/list.go"}:                        "v2",
		{"a.io/m/v2/api.List", "a.io/m/v2/api/list.go"}:                   "",
		{"github.com/a/m/v2.List", "/src/vendor/github.com/a/m/v2/l.go"}:  "",
		{"a.io/m/raft/v3.Step", "/go/pkg/mod/a.io/m/raft/v3@v3.5.0/r.go"}: "",
		{"a.io/m/raft/v3.Step", "/src/m/raft/raft.go"}:                    "",
	} {
		if got := Of(parse.Frame{Func: frame[0], File: frame[1]}).API; got != want {
			t.Errorf("%s: got %q, want %q", frame, got, want)
		}
	}
}
