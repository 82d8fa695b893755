//go:build faults

package stress

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// survives checks that an outage gives 503s, and that posts are stored again once it ends.
func survives(t *testing.T, p *process, begin, end func()) {
	stored := 0
	post := func() answer {
		got := p.post(hotCrash)
		if got.status == http.StatusCreated {
			stored++
		} else if got.status != http.StatusServiceUnavailable || got.retryAfter == "" {
			t.Fatalf("got %v", got)
		}
		return got
	}
	post()
	begin()
	webtest.Eventually(t, "a 503", func() bool { return post().status == http.StatusServiceUnavailable })
	post()
	end()
	webtest.Eventually(t, "a 201", func() bool { return post().status == http.StatusCreated })
	if got := storetest.Count(t, p.database, "reports"); got < stored {
		t.Errorf("%d reports are stored of %d that got a 201", got, stored)
	}
	storetest.CheckConsistent(t, p.database)
}

func ownPostgres(t *testing.T) *storetest.Postgres {
	postgres, err := storetest.StartPostgres()
	if err != nil {
		storetest.Missing(t, err)
	}
	t.Cleanup(postgres.Remove)
	return postgres
}

func TestPostgresRestart(t *testing.T) {
	postgres := ownPostgres(t)
	survives(t, newProcess(t, postgres.URL).start(), func() { check(t, postgres.Stop()) }, func() { check(t, postgres.Start()) })
}

func TestLockedSQLiteFile(t *testing.T) {
	database := storetest.New(t, "sqlite")
	p := newProcess(t, database).start()
	other, err := storetest.SQL(t, database).Conn(t.Context())
	check(t, err)
	defer other.Close()
	run := func(statement string) func() {
		return func() {
			_, err := other.ExecContext(t.Context(), statement)
			check(t, err)
		}
	}
	survives(t, p, run("BEGIN EXCLUSIVE"), run("ROLLBACK"))
}

func TestFullDisk(t *testing.T) {
	for _, kind := range storetest.Kinds {
		t.Run(kind, func(t *testing.T) {
			p := newProcess(t, "")
			disk, err := os.MkdirTemp("", "dejapanic-disk-")
			check(t, err)
			t.Cleanup(func() { os.Remove(disk) })
			if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=128m,mode=1777"); err != nil {
				storetest.Missing(t, fmt.Errorf("a small disk to fill takes root to mount: %w", err))
			}
			t.Cleanup(func() { check(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
			if p.database = filepath.Join(disk, "full.db"); kind == "postgres" {
				t.Setenv("TMPDIR", disk)
				p.database = ownPostgres(t).URL
			}
			filler := filepath.Join(disk, "filler")
			fill := func() {
				if err := os.WriteFile(filler, make([]byte, 128<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
					t.Fatal("the disk did not fill:", err)
				}
			}
			survives(t, p.start(), fill, func() { check(t, os.Remove(filler)) })
		})
	}
}
