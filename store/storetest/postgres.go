package storetest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
)

// Postgres is a throwaway server, run from the machine's own binaries.
type Postgres struct {
	URL           string
	programs, dir string
	port          int
	settings      string
}

// StartPostgres makes a server on a free loopback port.
func StartPostgres() (*Postgres, error) { return startPostgres("") }

// StartQuickPostgres makes a server that never waits for the disk, and does no upkeep.
func StartQuickPostgres() (*Postgres, error) {
	return startPostgres("-c fsync=off -c full_page_writes=off -c wal_level=minimal -c max_wal_senders=0 -c autovacuum=off -c jit=off")
}

func startPostgres(settings string) (*Postgres, error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // Debian keeps them off PATH
	if onPath, err := exec.LookPath("initdb"); err == nil {
		found = append(found, onPath)
	}
	if len(found) == 0 {
		return nil, errors.New("install it, or set DEJAPANIC_TEST_POSTGRES to a server's URL")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Postgres{settings: settings, programs: filepath.Dir(found[len(found)-1]), port: listener.Addr().(*net.TCPAddr).Port}
	listener.Close()
	p.URL = fmt.Sprintf("postgres://postgres@127.0.0.1:%d/postgres?sslmode=disable", p.port)
	if p.dir, err = os.MkdirTemp("", "dejapanic-postgres-"); err != nil {
		return nil, err
	}
	if os.Geteuid() == 0 {
		err = exec.Command("chown", "nobody", p.dir).Run()
	}
	if err == nil {
		err = p.run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync")
	}
	if err == nil {
		err = p.Start()
	}
	if err != nil {
		p.Remove()
		return nil, err
	}
	return p, nil
}

// Start starts the server again after Stop.
func (p *Postgres) Start() error {
	return p.run("pg_ctl", "start", "--wait", "--log", filepath.Join(p.dir, "log"), "-o",
		fmt.Sprintf("-p %d -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c max_connections=600 %s", p.port, p.settings))
}

// Stop stops the server as a crash would.
func (p *Postgres) Stop() error {
	return p.run("pg_ctl", "stop", "--wait", "--mode=immediate")
}

// Remove stops the server and deletes its files.
func (p *Postgres) Remove() {
	_ = p.Stop() // it may not be running
	os.RemoveAll(p.dir)
}

func (p *Postgres) run(program string, args ...string) error {
	command := append([]string{filepath.Join(p.programs, program), "--pgdata", filepath.Join(p.dir, "data")}, args...)
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		command = append([]string{"setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups"}, command...)
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = p.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, out)
	}
	return nil
}
