//go:build unix

package locks_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/cluster/hang"
)

func TestIdioms(t *testing.T) {
	idioms := build(t, "testdata/idioms.txtar")
	for name, want := range map[string]struct {
		cause hang.Cause
		says  string
	}{
		"helper":    {hang.HolderBlocked, "`Store.get` waits for `Store.mu`, which `Store.helper.func1` holds (main.go:49)"},
		"unlocker":  {hang.NotReleased, "`Store.unlocker` holds `Store.rw` (main.go:62) and calls `Store.read`"},
		"wrapper":   {hang.LockOrder, "waits for `Store.other`"},
		"embedded":  {hang.NotReleased, "`main.embedded` holds `Table.Mutex` (main.go:88) and calls `Table.Insert`"},
		"loop":      {hang.NotReleased, "holds `queue` (main.go:97) and then waits for it again (main.go:97)"},
		"upgrade":   {hang.NotReleased, "holds `Store.rw` for reading (main.go:106) and then waits for it again (main.go:108)"},
		"once":      {hang.NotReleased, "holds `Store.once` (main.go:113)"},
		"condition": {hang.HolderBlocked, "`Store.read` waits to read `Store.rw`, which `Store.condition.func1` holds (main.go:123) while it waits for a condition"},
		"typo":      {hang.NotReleased, "`Store.typo` holds `config` (main.go:136) and then waits for it again (main.go:139)"},
		"recovered": {hang.NotReleased, "`main.call` waits for `plugins` (main.go:144), which no goroutine holds."},
		"released":  {hang.HolderBlocked, "`Store.released.func2` holds (main.go:164)"},
		"registry":  {hang.NotReleased, "`main.registry` holds `pathLock.Mutex`"},
		"keyed":     {hang.HolderBlocked, "waits for `Store.named`, which `Store.keyed.func1` holds (main.go:191)"},
	} {
		dump, _ := exec.CommandContext(t.Context(), idioms.path, name).CombinedOutput() // it is meant to fail
		if h, _ := idioms.explain(t, string(dump), nil); h.Cause != want.cause || !strings.Contains(h.Summary, want.says) {
			t.Errorf("%s: got %q: %s", name, h.Cause, h.Summary)
		}
	}
}
