// Shared runs a command with what the packages' tests would otherwise each make
// for themselves: a PostgreSQL server, and the built binary.
//
//	go run ./e2e/shared go test ./...
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/dejapanic/dejapanic/e2e/binary"
	"github.com/dejapanic/dejapanic/store/storetest"
)

func main() {
	log.SetFlags(0)
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(command []string) error {
	if len(command) == 0 {
		return errors.New("give a command, such as: go test ./store")
	}
	// An interrupt must not leave the server running.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "dejapanic-bin-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	program, err := binary.Install(dir)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), binary.Variable+"="+program)
	if os.Getenv("DEJAPANIC_TEST_POSTGRES") != "" {
		return cmd.Run()
	}
	postgres, err := storetest.StartQuickPostgres()
	if err != nil {
		log.Print("No PostgreSQL, so its tests cannot run: ", err)
		return cmd.Run()
	}
	defer postgres.Remove()
	cmd.Env = append(cmd.Env, "DEJAPANIC_TEST_POSTGRES="+postgres.URL)
	return cmd.Run()
}
