package version

import (
	"slices"
	"strings"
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

func TestEachFormReadsItsExample(t *testing.T) {
	for i, form := range forms {
		for j, other := range forms[:i+1] {
			if _, ok := other.read(form.example); ok != (i == j) {
				t.Errorf("form %d reads %s: %t", j, form.example, ok)
			}
		}
	}
}

func TestAFixInEachSeries(t *testing.T) {
	for _, test := range []struct{ fix, lacks, has, unknown string }{
		{"1050", "999 1049 #7", "1050 1051 10000 1051-abc1234", "v1.0.0 build-2000 abc1234 2026-12-01 1049-3-gabc1234"},
		{"build-1200", "build-99 build1199", "build-1200 build.1201", "1300 r1300 b123456"},
		{"2026-12-20", "2026-12-10 20261219 2025-12-31.9", "2026-12-20 2026-12-20.2 2027-01-02-abc1234 2027.1.2", "1050 v3.0.0 2026-12-20-abc1234"},
		{"2027.01.02", "2026.12.01 v2027.1.1", "2027.01.02 2027.1.10 2027.02.01-rc1", "v3.0.0 2026.12.01-5-gabc1234"},
		{"RELEASE.2026-03-20T20-16-18Z", "RELEASE.2026-03-20T09-59-59Z", "RELEASE.2026-04-01T00-00-00Z", "v1.0.0"},
		{"1.2.3.10", "1.2.3.9 1.2.3", "1.2.3.11 1.2.4", "123"},
		{"17.03.1", "17.03.0 v1.13.1", "17.06.0 v20.10.7", ""},
		{"users@0.7.2", "users/v0.7.0 users@v0.7.1 users-v0.6.9", "users/v0.8.0 services/users/v0.7.2 Users@1.0.0", "billing@1.0.0 v1.0.0 superusers@1.0.0 users@1200"},
		{"v1.2.0", "release/v1.1.0", "release/1.2.1", "tools/v1.3.0 shop-1.3.0"},
	} {
		for want, names := range map[[2]bool]string{{false, true}: test.lacks, {true, true}: test.has, {false, false}: test.unknown} {
			for name := range strings.FieldsSeq(names) {
				if has, known := HasFix(name, []string{test.fix}); [2]bool{has, known} != want {
					t.Errorf("%s, fixed in %s: has %t, known %t", name, test.fix, has, known)
				}
			}
		}
	}
}

func TestSpanKeepsComponentsApart(t *testing.T) {
	got := Span([]string{"billing/v1.0.0", "users/v0.7.0-rc1", "users/v0.7.0", "users/v0.7.1", "users/v0.7.2"})
	if want := "billing/v1.0.0, and users/v0.7.0 to users/v0.7.2"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
