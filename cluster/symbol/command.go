package symbol

import (
	"path"
	"slices"
	"strings"
)

// commandParents name the directories in which a repository keeps several programs.
var commandParents = strings.Fields("cmd cmds commands services apps tools examples")

// commandOf names the program that a file of package main belongs to, by the directory below each
// of commandParents. The other directories of a path change with the machine that built it.
func commandOf(file string) string {
	dirs := strings.Split(path.Dir(strings.ReplaceAll(file, `\`, "/")), "/")
	var names []string
	for i := 1; i < len(dirs); i++ {
		if slices.Contains(commandParents, dirs[i-1]) && !slices.Contains(commandParents, dirs[i]) && !strings.Contains(dirs[i], "@") {
			names = append(names, dirs[i])
		}
	}
	return strings.Join(names, "/")
}

// OtherCommand reports whether two functions are known to be in different programs' package main.
func OtherCommand(a, b Symbol) bool {
	// One may have been built under a directory such as /srv/apps/shelf, which adds a name in front.
	x, y := "/"+a.Command, "/"+b.Command
	return a.Command != "" && b.Command != "" && !strings.HasSuffix(x, y) && !strings.HasSuffix(y, x)
}
