package pages

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestEveryFormThatChangesSomethingHasItsFields(t *testing.T) {
	// Signing in or out twice does no harm, and the paste form has a key of its own.
	exempt := regexp.MustCompile(`action="(/signin|/signout|/)"`)
	form := regexp.MustCompile(`<form [^\n]*method="post"[^\n]*\n\s*[^\n]*`)
	files, _ := filepath.Glob("*.templ")
	forms := 0
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, start := range form.FindAllString(string(text), -1) {
			if forms++; !strings.HasSuffix(start, "@formFields(pg)") && !exempt.MatchString(start) {
				t.Errorf("%s: %s", file, start)
			}
		}
	}
	if forms < 20 {
		t.Errorf("only %d forms were found", forms)
	}
}

func TestAClusterIsNamedByItsNumberOrItsPage(t *testing.T) {
	for text, want := range map[string]int64{
		" 12 ": 12, "#12": 12, "cluster 12": 12, "https://crashes.example.com/clusters/12#event-7": 12, "/clusters/12/reports?cursor=5": 12,
		"https://github.com/acme/shop/issues/12": 0, "acme/shop#12": 0, "": 0,
	} {
		if got, err := clusterNumber(text); got != want || (err == nil) != (want != 0) {
			t.Errorf("%q gives %d, %v", text, got, err)
		}
	}
}
