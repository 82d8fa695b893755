// Package binary gives tests the dejapanic program.
package binary

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// Variable is the environment variable that names a program which is built already.
const Variable = "DEJAPANIC_TEST_BINARY"

// Install puts the program in a folder, and returns its path.
func Install(dir string) (string, error) {
	program := filepath.Join(dir, "dejapanic")
	if built := os.Getenv(Variable); built != "" {
		return program, os.Symlink(built, program)
	}
	// Without debugging information it links sooner.
	build := exec.Command("go", "build", "-ldflags=-w", "-o", dir, "../../cmd/dejapanic")
	// The caller may be in a test module, whose go.sum lacks what only the command needs.
	_, thisFile, _, _ := runtime.Caller(0)
	build.Dir = filepath.Dir(thisFile)
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build dejapanic: %w: %s", err, out)
	}
	return program, nil
}
