package version

import (
	"slices"
	"testing"
)

func TestHasFix(t *testing.T) {
	fixedIn := []string{"v2.17.0", "2.15.3"}
	for v, want := range map[string]string{
		"v2.17.0":                               "has",
		"2.17.0":                                "has",
		"v2.17":                                 "has",
		"v3.0.0-rc1":                            "has",
		"v2.15.3":                               "has",
		"v2.15.4+incompatible":                  "has",
		"v2.17.0-5-gabc1234":                    "has",
		"v2.17.0-dirty":                         "has",
		"v2.17.1-0.20240102030405-abcdef123456": "has",
		"v2.15.2":                               "lacks",
		"v2.16.9":                               "lacks",
		"v2.17.0-rc.1":                          "lacks",
		"v2.16.0-0-gabc1234":                    "lacks",
		"v2.16.0+gabc1234":                      "lacks",
		"v2.16.0-5-gabc1234":                    "unknown",
		"v2.16.0-dirty":                         "unknown",
		"v2.17.0-dev":                           "unknown",
		"v2.16.1-0.20240102030405-abcdef123456": "unknown",
		"v0.0.0-20240102030405-abcdef123456":    "unknown",
		"1234567":                               "unknown",
		"v2.17.0+a\x00b":                        "unknown",
		"latest":                                "unknown",
		"":                                      "unknown",
	} {
		got := "unknown"
		if has, known := HasFix(v, fixedIn); known {
			got = map[bool]string{true: "has", false: "lacks"}[has]
		}
		if got != want {
			t.Errorf("%q %s the fix, want %s", v, got, want)
		}
	}
	if _, known := HasFix("v1.0.0", []string{"next sprint"}); known {
		t.Error("a fix version that cannot be ordered gave an answer")
	}
}

func TestCompare(t *testing.T) {
	want := []string{"nightly", "v1.2.0-rc2", "v1.2.0-rc10", "v1.2.0", "v1.2.0-9-gabc1234", "v1.2.0-10-gabc1234", "1.9.0", "v1.10.0"}
	got := slices.Clone(want)
	slices.Reverse(got)
	slices.SortFunc(got, Compare)
	if !slices.Equal(got, want) {
		t.Errorf("order is %q, want %q", got, want)
	}
}

func TestCommit(t *testing.T) {
	for v, want := range map[string]string{
		"v2.16.0-5-gabc1234-dirty":           "abc1234",
		"v0.0.0-20240102030405-abcdef123456": "abcdef123456",
		"v1.0.0":                             "",
	} {
		if got := Commit(v); got != want {
			t.Errorf("Commit(%q) = %q, want %q", v, got, want)
		}
	}
}
