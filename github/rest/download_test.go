package rest

import (
	"net/url"
	"testing"
)

func TestOnlyGitHubsOwnHostsServeFiles(t *testing.T) {
	site, _ := ParseSite("https://github.com")
	for address, want := range map[string]bool{
		"https://github.com/user-attachments/files/1/a.log": true,
		"https://objects.githubusercontent.com/x":           true,
		"http://github.com/x":                               false,
		"https://github.com.example.com/x":                  false,
		"https://examplegithubusercontent.com/x":            false,
		"https://github.com@example.com/x":                  false,
		"https://github.com:8443/x":                         false,
	} {
		if u, _ := url.Parse(address); site.servesFiles(u) != want {
			t.Errorf("%s is not %t", address, want)
		}
	}
}
