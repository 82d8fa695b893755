package web_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func moduleCrash(module string) string {
	return fmt.Sprintf("panic: no card\n\ngoroutine 1 [running]:\n%s/till.Pay()\n\t%[1]s/till/pay.go:7 +0x1d\nmain.main()\n\t%[1]s/main.go:9 +0x17\n", module)
}

func TestAGuessNeverPublishes(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		const shop, private = "/api/v1/projects/acme/shop", "/api/v1/projects/acme/shop-ee"
		s.Admin("PATCH", shop, `{"public":true}`).Want(200)
		token := webtest.JSON[wire.Token](s.Admin("POST", private+"/tokens", `{}`)).Token
		text := moduleCrash("github.com/acme/shop")

		s.pasteForm(webtest.AdminToken, "text", text).Want(409, "Submit to acme/shop (public)")
		s.pasteForm(webtest.AdminToken, "text", text, "project", "acme/shop-e").Want(409, "Did you mean acme/shop-ee?")
		s.pasteForm(webtest.AdminToken, "text", text, "check", "1").Want(200, "which is public", `name="project" value=""`)
		s.Admin("POST", shop+"/reports?inferred=true", text).Want(409, "which is public")
		s.Do(token, "POST", shop+"/reports", text).Want(403, "this token is for acme/shop-ee")
		s.equal("reports", storetest.Count(s.t, s.database, "reports"), 0)

		s.follow(s.pasteForm(webtest.AdminToken, "text", text, "use", "acme/shop")).Want(200, "Stored in", "which is public")
		s.pasteForm("", "text", text).Want(303)
	})
}

func TestOneCrashInTheWrongProjectTeachesItNothingForGood(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		const module = "git.acme.example/payroll"
		s.Admin("PATCH", project, `{"public":true}`).Want(200)
		slip := s.Post(moduleCrash(module), "")
		s.Admin("GET", project, "").Want(200, module)
		s.Do("", "GET", project, "").Want(200, `"modules":[]`)
		s.pasteForm("", "text", moduleCrash(module)).Want(409, "which is public")
		s.Admin("DELETE", "/api/v1/reports/"+reportID(slip), "").Want(204)
		s.equal("it is stored", s.stores("payroll"), false)
	})
}

func TestOnlyItsOwnerCanReadASQLiteFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "crashes.db")
	for range 2 {
		s := webtest.Start(t, web.Config{Database: file})
		for _, name := range []string{file, file + "-wal"} {
			if info, err := os.Stat(name); err != nil || info.Mode().Perm() != 0o600 {
				t.Errorf("%s: %v, %v", name, info, err)
			}
		}
		s.Stop()
		if err := os.Chmod(file, 0o644); err != nil { // as an earlier release left it
			t.Fatal(err)
		}
	}
}
