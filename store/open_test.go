package store_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/storetest"
)

func TestAConnectionStringIsNoFile(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, source := range []string{"host=db user=app password=swordfish", "dbname = crashes", "mysql://app:swordfish@db/x"} {
		if _, err := store.Open(t.Context(), source); err == nil || !strings.Contains(err.Error(), "postgres://") || strings.Contains(err.Error(), "swordfish") {
			t.Errorf("%q: %v", source, err)
		}
	}
	if files := must(os.ReadDir(".")); len(files) > 0 {
		t.Errorf("it made %v", files)
	}
	open(t, "a=b.db")
}

func TestAnErrorNamesItsOperation(t *testing.T) {
	source := storetest.Blank(t, "sqlite")
	s := open(t, source)
	must(storetest.SQL(t, source).Exec(`DROP TABLE reports`))
	if _, err := s.Report(t.Context(), "x"); err == nil || errors.Is(err, store.ErrNotFound) || !strings.HasPrefix(err.Error(), "store.Report: ") {
		t.Errorf("got %v", err)
	}
}
