package kept

import (
	"path"
	"slices"
	"strings"

	"github.com/dejapanic/dejapanic/parse"
)

// mended corrects what an earlier release read wrongly, and then kept as a fact.
func mended(c *parse.Crash) *parse.Crash {
	mendVersion(c)
	mendPackageMain(c)
	return c
}

// mendVersion drops a version that came from the path of a dependency's closure with the program's name.
func mendVersion(c *parse.Crash) {
	for _, f := range c.Frames {
		if _, version := f.Module(); f.Home != "" && version == c.Version {
			c.Version = ""
		}
	}
}

// mendPackageMain is for loggers such as gin's, which print no packages. Package main
// was then named after its folder, as in "orders.cart" for "main.cart".
func mendPackageMain(c *parse.Crash) {
	if slices.ContainsFunc(c.Frames, func(f parse.Frame) bool { return f.Args != nil }) {
		return // the runtime printed these names
	}
	at := slices.IndexFunc(c.Frames, func(f parse.Frame) bool {
		_, version := f.Module()
		return path.Base(f.File) == "main.go" && version == "" && !f.Standard() && !strings.Contains(f.File, "/vendor/") &&
			path.Base(f.Package()) == path.Base(path.Dir(f.File))
	})
	if at < 0 {
		return
	}
	wrong := c.Frames[at].Package() + "."
	for i, f := range c.Frames {
		if name, ok := strings.CutPrefix(f.Func, wrong); ok {
			c.Frames[i].Func = "main." + name
		}
	}
}
