package web_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// The first release gave api/v2 and api/v3 one signature, which is neither's today.
func TestUpgradeKeepsCatchingCrashes(t *testing.T) {
	crash := func(function string) string {
		return "panic: no such shelf\n\ngoroutine 1 [running]:\n" + sample.Module + "/api/v2." + function + "()\n\t/src/api/v2/list.go:9 +0x1d\n"
	}
	tell(t, web.Config{}, func(s story) {
		first, merged, textless := s.Post(crash("List"), ""), s.Post(crash("Walk"), ""), s.Post(crash("Scan"), "")
		s.change("POST", merged.Cluster.ID, "/merge", fmt.Sprintf(`{"into":%d}`, first.Cluster.ID))
		s.change("PATCH", first.Cluster.ID, "", `{"status":"ignored"}`)
		s.Stop()
		for _, table := range []string{"signatures", "crashes", "cluster_tallies"} {
			s.exec(`UPDATE ` + table + ` SET signature = signature || '0'`)
		}
		s.exec(`DELETE FROM signature_keys`) // so that only a signature can match
		s.exec(`UPDATE reports SET text = NULL WHERE id = '` + reportID(textless) + `'`)
		s.exec(`INSERT INTO conversions (name) VALUES ('sign again')`)

		s.Server = webtest.Start(s.t, web.Config{Database: s.database})
		for function, want := range map[string]string{"List": "1 ignored", "Walk": "1 ignored", "Scan": "3 open"} {
			c := s.Post(crash(function), "")
			s.equal(function, fmt.Sprint(c.Cluster.ID, " ", c.Cluster.Status), want)
			s.equal("known by its signature", strings.HasPrefix(c.Reason, "It has the same signature"), true)
		}
	})
}

// The second release took echo's version and module for the program's, where a closure of echo's bore the program's name.
func TestUpgradeCorrectsADependencysVersion(t *testing.T) {
	const crash = `panic: no such shelf

goroutine 7 [running]:
main.list()
	/src/shelf/main.go:19 +0x1d
main.main.Recover.RecoverWithConfig.func1.1({0x9a2f40, 0xc0001b2000})
	/root/go/pkg/mod/github.com/labstack/echo/v4@v4.15.1/middleware/recover.go:131 +0x114
github.com/labstack/echo/v4.(*Echo).ServeHTTP(0xc000132008)
	/root/go/pkg/mod/github.com/labstack/echo/v4@v4.15.1/echo.go:693 +0x327
`
	tell(t, web.Config{}, func(s story) {
		s.Post(crash, "version=v4.15.1")
		s.Post(crash, "version=v1.0.0")
		s.Stop()
		s.exec(`UPDATE projects SET guessed_modules = '["github.com/labstack/echo/v4"]'`)
		s.exec(`INSERT INTO conversions (name) VALUES ('sign again')`)

		s.Server = webtest.Start(s.t, web.Config{Database: s.database})
		webtest.Eventually(s.t, "the upgrade", func() bool { return storetest.Count(s.t, s.database, "conversions") == 0 })
		s.equal("versions", webtest.JSON[wire.Cluster](s.Admin("GET", "/api/v1/clusters/1", "")).Versions, "[v1.0.0]")
		projects, err := s.Store.Projects(s.t.Context())
		s.equal("guessed modules", fmt.Sprint(projects[0].GuessedModules, err), "[] <nil>")
		storetest.CheckConsistent(s.t, s.database)
	})
}
