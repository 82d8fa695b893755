package web_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"mime/multipart"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store/storetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func (s story) paste(token, text, fields string) webtest.Response {
	s.t.Helper()
	return s.Do(token, "POST", "/", "text="+url.QueryEscape(text)+"&"+fields)
}

func (s story) pasteFile(content string) webtest.Response {
	s.t.Helper()
	return s.pasteForm(webtest.AdminToken, "file", content)
}

// pasteForm takes the names and values of the form's fields in turn.
func (s story) pasteForm(token string, fields ...string) webtest.Response {
	s.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for i := 0; i < len(fields); i += 2 {
		if fields[i] == "file" {
			file, _ := form.CreateFormFile("file", "log")
			_, _ = io.WriteString(file, fields[i+1])
		} else {
			_ = form.WriteField(fields[i], strings.ReplaceAll(fields[i+1], "\n", "\r\n"))
		}
	}
	form.Close()
	return s.Do(token, "POST", "/", body.String(), "Content-Type", form.FormDataContentType())
}

func zipped(files ...string) string {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for i := 0; i < len(files); i += 2 {
		file, _ := w.Create(files[i])
		_, _ = io.WriteString(file, files[i+1])
	}
	w.Close()
	return archive.String()
}

func (s story) follow(r webtest.Response) webtest.Response {
	s.t.Helper()
	return s.Admin("GET", r.Want(303).Header.Get("Location"), "")
}

func TestPasteFindsItsProject(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		const admin = webtest.AdminToken
		text := sample.Text("nil-author", "v1.0.0")
		s.paste("", text, "").Want(200, "no project acme/shelf here", "byline")
		s.paste(admin, text, "check=1").Want(200, "Nothing was stored")
		s.equal("projects", storetest.Count(s.t, s.database, "projects"), 0)
		s.follow(s.paste(admin, text, "")).Want(200, "New:", "acme/shelf")
		s.paste("", text, "").Want(200, "no project acme/shelf here")
		s.paste(admin, text, "check=1").Want(200, "Known:", "nothing was stored")

		vanity := strings.ReplaceAll(text, sample.Module, "shelf.example/app")
		s.paste(admin, vanity, "version=v3.0.0").Want(400, "Which project", html.EscapeString(vanity), "v3.0.0")
		s.follow(s.paste(admin, vanity, "project="+url.QueryEscape("https://github.com/acme/app.git"))).Want(200, "New:", "acme/app")
		s.follow(s.paste(admin, vanity, "")).Want(200, "Known:", "acme/app")

		s.paste(admin, "just <b>a log", "").Want(422, "No goroutine dump", "kubectl logs --previous", "just &lt;b&gt;a log")
		s.Admin("POST", "/", "text=x", "Sec-Fetch-Site", "cross-site").Want(403, "another site")
	})
}

func TestPastedFiles(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		text := sample.Text("nil-author", "v1.0.0")
		var archive bytes.Buffer
		w := zip.NewWriter(&archive)
		for name, content := range map[string]string{
			"0_test.txt": text, "test/3_Run tests.txt": text, "other/2_Run tests.txt": sample.Text("page-index", "v1.0.0"),
		} {
			file, _ := w.Create(name)
			_, _ = io.WriteString(file, content)
		}
		w.Close()
		s.follow(s.pasteFile(gzipped(text))).Want(200, "New:", "byline")
		s.follow(s.pasteFile(archive.String())).Want(200, "This log holds 2 crashes")
		s.pasteFile(archive.String()[:archive.Len()-30]).Want(400, "zip")
		s.Admin("POST", project+"/reports", archive.String()).Want(201, "byline", "test/3_Run tests.txt")
	})
}

// unversioned returns a sample's crash without the line that gives its version.
func unversioned(name, release string) string {
	text := sample.Text(name, release)
	return text[strings.Index(text, "panic"):]
}

func TestEachFileOfAnArchiveIsALogOfItsOwn(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(unversioned("no-copies", "v1.0.0"))
		archive := zipped("new.log", "shelf v2.0.0 starting\n", "old.log.1.gz", gzipped(unversioned("nil-author", "v1.0.0")), "windows.txt", utf16, "shot.png", "\x89PNG\r\n\x1a\n")
		var report wire.Report
		if err := json.Unmarshal([]byte(s.Admin("POST", project+"/reports", archive).Want(201).Body), &report); err != nil {
			s.t.Fatal(err)
		}
		s.equal("crashes", len(report.Crashes), 2)
		s.equal("versions", report.Crashes[0].Version+report.Crashes[1].Version, "")
		s.Admin("GET", "/reports/"+string(report.ID), "").Want(200, "Skipped, since it is no text", "shot.png")
		s.Admin("POST", project+"/reports", zipped("x.log.xz", "\xfd7zXZ\x00")).Want(422, "x.log.xz")
	})
}

func TestTheFormLosesNothing(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		const admin = webtest.AdminToken
		author, index, copies := sample.Text("nil-author", "v1.0.0"), sample.Text("page-index", "v1.0.0"), sample.Text("no-copies", "v1.0.0")
		s.follow(s.pasteForm(admin, "text", author, "file", index, "file", gzipped(copies))).Want(200, "This log holds 3 crashes")

		first, second := s.pasteForm(admin, "key", "k", "text", author), s.pasteForm(admin, "key", "k", "text", author)
		s.equal("a double click's second answer", second.Want(303).Header.Get("Location"), first.Header.Get("Location"))

		typed := []string{"text", "my <notes>", "project", "acme/shlef", "version", "v7.7.7"}
		shown := []string{"my &lt;notes&gt;", "acme/shlef", "v7.7.7"}
		s.pasteForm(admin, append([]string{"file", gzipped(index)[:40]}, typed...)...).Want(400, shown...)
		s.pasteForm("", append(typed, "file", strings.Repeat("x", 9<<20))...).Want(413, shown...)
		long := strings.Repeat("an ordinary line of the log, with nothing in it\n", 230_000) + copies
		s.follow(s.pasteForm(admin, "text", long)).Want(200, "invariant violated")
		refused := s.pasteForm("", "version", "v7.7.7", "text", long).Want(413, "v7.7.7")
		s.equal("half a log is shown", strings.Contains(refused.Body, "ordinary line"), false)

		asked := s.pasteForm(admin, append(typed, "file", index)...).Want(409, append(shown, "Did you mean acme/shelf?")...)
		carried := html.UnescapeString(regexp.MustCompile(`name="carried" value="([^"]*)"`).FindStringSubmatch(asked.Body)[1])
		s.equal("projects", storetest.Count(s.t, s.database, "projects"), 1)
		s.follow(s.pasteForm(admin, append(typed, "carried", carried, "mistyped", "acme/shlef", "use", "acme/shelf")...)).Want(200, "Known:")
		s.follow(s.pasteForm(admin, append(typed, "carried", carried, "mistyped", "acme/shlef", "create", "acme/shlef")...)).Want(200, "New:", "acme/shlef")
	})
}

func TestTheFormAnswersWhatItCannotStore(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		s.paste(webtest.AdminToken, "panic: no books\n\ngoroutine 1 [running]:\nruntime.throw(0x1)\n\truntime/panic.go:1 +0x1\n", "").Want(200, "Incomplete:")
		example := s.paste("", sample.Text("nil-author", "v1.1.0"), "project=acme/shelf").Want(200, "Known: the same bug as a crash in v1.0.0", "byline")
		java := s.paste("", "java.lang.IllegalStateException\n\tat Shelf.main(Shelf.java:7)\n", "").Want(422, "Java")
		if strings.Contains(example.Body, "no project") || strings.Contains(java.Body, "GOTRACEBACK") {
			s.t.Error("the example has no answer, or a Java trace gets advice on Go")
		}
	})
}

func TestAFixedBugAsksForItsVersionAndAnOldAnswerSaysWhatChanged(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		const admin = webtest.AdminToken
		first := s.paste(admin, sample.Text("nil-author", "v1.0.0"), "")
		if strings.Contains(s.follow(first).Body, "Since this answer") {
			s.t.Error("a fresh answer tells of changes")
		}
		s.Admin("PATCH", "/api/v1/clusters/1", `{"status":"resolved","fixed_in":["v1.2.0"]}`).Want(200)
		s.follow(first).Want(200, "New:", "Since this answer", "It was fixed in v1.2.0. This report is from v1.0.0: upgrade.")

		text := unversioned("nil-author", "v1.0.0")
		s.paste(admin, text, "").Want(200, "Which version do you run?", "fixed in v1.2.0")
		s.equal("reports", storetest.Count(s.t, s.database, "reports"), 1)
		s.follow(s.paste(admin, text, "version=v1.1.0")).Want(200, "You run v1.1.0: upgrade")
		s.follow(s.paste(admin, text, "without-version=1")).Want(200, "Recurred:")
	})
}

func TestCopiesAreShownOnceAndWarningsAreKept(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		reading, err := ingest.Read(strings.NewReader(strings.Repeat(sample.Text("nil-author", "v1.0.0"), 130)))
		if err != nil {
			s.t.Fatal(err)
		}
		// The commands send only the kept text.
		page := s.follow(s.paste(webtest.AdminToken, reading.Text(), "")).Want(200, "at least 100 times", "30 of them were left out")
		s.equal("rows", strings.Count(page.Body, "<strong>runtime error")+strings.Count(page.Body, "?crash="), 1)
	})
}

func TestEveryGoroutineCanBeFound(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		dump := "SIGQUIT: quit\n\ngoroutine 1 [select]:\nmain.main()\n\t/src/main.go:9 +0x1\n"
		for id := 10; id < 60; id++ {
			state := "sync.Mutex.Lock"
			if id == 34 {
				state += ", 95 minutes"
			}
			dump += fmt.Sprintf("\ngoroutine %d [%s]:\nsync.(*Mutex).Lock(...)\n\tsync/mutex.go:46\n"+
				"github.com/acme/shelf/loan.(*Desk).Lend(%#x)\n\t/src/loan/desk.go:31 +0x1\ngithub.com/acme/shelf/loan.serve()\n\t/src/loan/desk.go:70 +0x1\n"+
				"created by github.com/acme/shelf/loan.Open in goroutine 1\n\t/src/loan/open.go:12 +0x1\n", id, state, 0xc000+id)
		}
		stored := s.paste(webtest.AdminToken, dump, "version=v1.0.0")
		report := stored.Want(303).Header.Get("Location")
		s.follow(stored).Want(200, "the longest for 95 min", "/acme/shelf/blob/v1.0.0/loan/desk.go#L31")
		for query, want := range map[string]string{
			"": "1 of them for 95 min", "wait=60": "1 goroutine in 1 stack", "package=34": "Goroutine 34", "package=goroutine+99": "0 goroutines",
			"package=desk.go:31": "50 goroutines in 1 stack", "package=loan.Open": "50 goroutines in 1 stack",
		} {
			s.Admin("GET", report+"/goroutines?"+query, "").Want(200, want)
		}
		s.equal("the dump", s.Admin("GET", report+"/dump.txt", "").Want(200).Body, dump)
	})
}
