package logrecord

import (
	"testing"
	"time"
)

func TestEachClockFormReadsItsExample(t *testing.T) {
	latest := time.Date(2026, time.June, 1, 0, 0, 0, 0, time.UTC)
	for _, form := range clockForms {
		c, _ := ReadClock(form.example)
		at := c.At(latest).Truncate(time.Second)
		isUTC, isLocal := at.Equal(time.Date(2026, time.March, 1, 9, 0, 1, 0, time.UTC)), at.Equal(time.Date(2026, time.March, 1, 9, 0, 1, 0, time.Local))
		if !form.pattern.MatchString(form.example) || !isUTC && !isLocal {
			t.Errorf("%s gives %v", form.example, at)
		}
	}
	if c, ok := ReadClock("the lease of book 7 ended at 2026-03-01T09:00:01Z"); ok {
		t.Errorf("a time in a message is taken for the line's: %s", c.text)
	}
}
