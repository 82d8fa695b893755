package spool

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func keysOf(c *Claim) (keys string) {
	for _, crash := range c.Crashes {
		keys += crash.Key
	}
	return keys
}

func add(t *testing.T, s *Spool, key string, first bool) {
	t.Helper()
	if err := s.Add([]Crash{{Key: key, First: first}}); err != nil {
		t.Fatal(err)
	}
}

func TestFirstCrashesGoBeforeRepeatsAndWhatIsLeftStays(t *testing.T) {
	for _, folder := range []string{t.TempDir(), ""} {
		s := New(folder, DiskLimit, func(err error) { t.Error(err) })
		add(t, s, "a", false)
		add(t, s, "b", true)
		add(t, s, "c", false)
		claim := s.Take()
		if got := keysOf(claim); got != "bac" {
			t.Errorf("in %q: took %s", folder, got)
		}
		claim.Done(claim.Crashes[2:])
		claim = s.Take()
		if keysOf(claim) != "c" {
			t.Errorf("in %q: then took %s", folder, keysOf(claim))
		}
		claim.Done(nil)
		if got := fmt.Sprint(s.Waiting()); got != "0 0" {
			t.Errorf("in %q: %s still wait", folder, got)
		}
	}
}

func TestTwoFollowersShareAFolder(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("both send there")
	}
	folder := t.TempDir()
	one, other := New(folder, DiskLimit, nil), New(folder, DiskLimit, nil)
	add(t, one, "a", true)
	claim := one.Take()
	if got := keysOf(other.Take()); got != "" {
		t.Errorf("the other took %s too", got)
	}
	claim.Release()
	claim = other.Take()
	if keysOf(claim) != "a" {
		t.Errorf("once it was free, the other took %q", keysOf(claim))
	}
	claim.Release()
}

func TestADamagedFileIsNamedAndHoldsNothingUp(t *testing.T) {
	var trouble error
	s := New(t.TempDir(), DiskLimit, func(err error) { trouble = err })
	add(t, s, "a", true)
	if err := os.WriteFile(filepath.Join(s.folder, s.onDisk()[0].name), []byte("torn"), 0o600); err != nil {
		t.Fatal(err)
	}
	add(t, s, "b", true)
	claim := s.Take()
	claim.Done(nil)
	if keysOf(claim) != "b" || !strings.Contains(fmt.Sprint(trouble), "1 of its crashes are lost") || len(s.onDisk()) > 0 {
		t.Errorf("took %q, with %v, and left %d", keysOf(claim), trouble, len(s.onDisk()))
	}
}
