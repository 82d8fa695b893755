//go:build slow

package web_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/web"
)

func TestSearchFindsAllThatCanBePasted(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		want := map[string][]int64{}
		for _, dump := range sample.All() {
			crash := s.Post(dump.Text, "")
			pastes := pastesOf(dump.Text)
			s.equal(dump.Bug+" has frames to paste", len(pastes) > 3, true)
			for _, text := range append(pastes, crash.Message, dump.Text) {
				want[text] = append(want[text], crash.Cluster.ID)
			}
		}
		delete(want, "")
		for text, clusters := range want {
			found := s.search(text)
			if slices.ContainsFunc(clusters, func(id int64) bool { return !slices.Contains(found, id) }) {
				s.t.Errorf("%.300q finds %v, not all of %v", text, found, clusters)
			}
		}
	})
}

// pastesOf lists what someone may copy out of a dump. A search box turns line breaks into spaces.
func pastesOf(dump string) (pastes []string) {
	lines := strings.Split(dump, "\n")
	for i, line := range lines {
		if ownCall.MatchString(line) {
			pastes = append(pastes, line, lines[i+1], line+" "+lines[i+1], line+"\n"+lines[i+1])
		} else if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			pastes = append(pastes, line)
		}
	}
	return pastes
}
