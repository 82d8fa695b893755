package guard

import (
	"errors"
	"io"
	"log/slog"
	"strings"
	"testing"
)

func TestAPanicIsLoggedAndBecomesAnError(t *testing.T) {
	var log strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))

	if err := Err(func() error { return io.EOF }); !errors.Is(err, io.EOF) || log.Len() > 0 {
		t.Errorf("an error came back as %v, and logged %q", err, log.String())
	}
	if err := Err(func() error { panic("no crates") }); !errors.Is(err, ErrPanic) {
		t.Errorf("a panic came back as %v", err)
	}
	if !strings.Contains(log.String(), "no crates") || !strings.Contains(log.String(), "guard_test.go") {
		t.Errorf("the log lacks the panic or its stack: %s", log.String())
	}
}
