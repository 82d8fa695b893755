package web_test

import (
	"fmt"
	"testing"

	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

// panicIn is a crash with some callers, the innermost first. Each lies in a file of its name, in a folder.
func panicIn(message, folder string, functions ...string) string {
	text := "panic: " + message + "\n\ngoroutine 1 [running]:\n"
	for _, name := range functions {
		text += fmt.Sprintf("main.%s()\n\t/src/%s/%[1]s.go:7 +0x1d\n", name, folder)
	}
	return text + "main.main()\n\t/src/main.go:9 +0x17\n"
}

func (s story) preview(body string) wire.Preview {
	s.t.Helper()
	return webtest.JSON[wire.Preview](s.Admin("POST", project+"/rules", `{"preview":true,`+body[1:]).Want(200))
}

func caught(p wire.Preview) (n int64) {
	for _, c := range p.Clusters {
		n += c.Crashes
	}
	return n
}

func TestARuleJudgesEachCrashByItsOwnFacts(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		id := s.Post(panicIn("no card", "vendored", "pay"), "").Cluster.ID
		s.Post(panicIn("no card", "ours", "pay"), "")
		s.equal("by a file", s.rule(`{"file":"vendored","action":"drop","apply":true}`).Caught, 1)
		s.equal("the crash with other paths", s.cluster(id).Count, 1)

		var deep []string
		for i := range 25 {
			deep = append(deep, fmt.Sprintf("step%c", 'A'+i))
		}
		for range 3 {
			s.Post(panicIn("too deep", "ours", deep...), "")
		}
		s.equal("an outer frame's preview", caught(s.preview(`{"function":"stepX"}`)), 3)

		s.Admin("POST", project+"/reports", panicIn("out of ink", "ours", "print")+"\n"+panicIn("out of paper", "ours", "feed")).Want(201)
		shared := s.preview(`{"message":"out of ink","action":"drop"}`)
		s.equal("one that shares its report", fmt.Sprint(caught(shared), shared.Notes), "0 [It leaves 1 crash in reports that also hold other crashes.]")

		var storm wire.Crash
		for i := range 110 {
			storm = webtest.JSON[wire.Report](s.Admin("POST", project+"/reports?live=true", panicIn(fmt.Sprintf(`no shelf "%d"`, min(i, 1)), "ours", "find"))).Crashes[0]
		}
		s.equal("a whole cluster's preview", caught(s.preview(`{"message":"no shelf"}`)), 110)
		first := s.preview(`{"message":"no shelf \"0\"","action":"drop"}`)
		s.equal("counted crashes", fmt.Sprint(caught(first), first.Notes), "1 [It leaves 10 crashes whose message, frames or labels were not kept, or not read.]")
		s.rule(`{"message":"no shelf \"0\"","action":"drop","apply":true}`)
		s.equal("they stay", s.cluster(storm.Cluster.ID).Count, 109)
	})
}

func TestARuleDoesItsPreviewOrAsksAgain(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		first := s.Post(panicIn("no card", "ours", "pay"), "")
		s.Post(panicIn("no card", "ours", "pay"), "")
		plan := s.preview(`{"message":"card","action":"drop"}`).Plan
		s.Admin("POST", project+"/rules", fmt.Sprintf(`{"message":"no","action":"drop","apply":true,"plan":%q}`, plan)).Want(409, "preview")
		s.Post(panicIn("no card", "ours", "pay"), "")
		s.equal("dropped", s.rule(fmt.Sprintf(`{"message":"card","action":"drop","apply":true,"plan":%q}`, plan)).Caught, 2)
		s.equal("what came after the preview", s.cluster(first.Cluster.ID).Count, 1)

		kept := s.Post(panicIn("out of ink", "ours", "print"), "").Cluster.ID
		s.rule(`{"function":"print","apply":true}`)
		s.equal("what an older rule has caught", s.rule(`{"message":"ink","action":"drop","apply":true}`).Caught, 0)
		s.equal("it is there", s.cluster(kept).Count, 1)
	})
}

func TestARuleTakesNoFixOrFlagAndIgnoresNothingElse(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		const staging, production = "label=environment=staging&", "label=environment=production&"
		text := panicIn("no card", "ours", "pay")
		id := s.Post(text, staging+"version=v1.0.0").Cluster.ID
		s.change("PATCH", id, "", `{"status":"resolved","fixed_in":["v1.1.0"]}`)
		s.Post(text, production+"version=v1.1.0")
		onlyStaged := panicIn("out of ink", "ours", "print")
		s.Post(onlyStaged, staging)

		ignored := *s.rule(fmt.Sprintf(`{"labels":{"environment":"staging"},"action":"ignore","cluster":%d,"apply":true}`, id)).Cluster
		c := s.cluster(id)
		s.equal("production's", fmt.Sprintf("%s %s %d", c.Status, c.Flag, c.Count), "open regression 1")
		s.equal("staging's", fmt.Sprint(s.cluster(ignored).Status, s.cluster(ignored).Count), "ignored2")
		s.equal("staging's next", s.Post(text, staging).Cluster.ID, ignored)
		s.equal("production's first of another", s.Post(onlyStaged, production).Verdict, "new")

		fixed := s.Post(panicIn("no stamp", "ours", "mail"), "version=v1.0.0").Cluster.ID
		s.change("PATCH", fixed, "", `{"status":"resolved","fixed_in":["v1.1.0"]}`)
		s.rule(`{"message":"no stamp","apply":true}`)
		s.equal("a rule's cluster keeps its fix", s.Post(panicIn("no stamp", "ours", "post"), "version=v1.0.0").Verdict, "fixed")

		hang := s.crash("lock-order", "v1.0.0")
		s.equal("a hang, by its site", caught(s.preview(fmt.Sprintf(`{"function":%q}`, hang.Site.Name()))), 1)
	})
}

func TestWhatARuleMergedCanAllBeUndone(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		logs := []string{panicIn("write: no space left", "users", "save"), panicIn("flush: no space left on device", "billing", "archive")}
		for _, log := range logs {
			s.Post(log, "")
		}
		added := s.rule(`{"message":"no space left","action":"ignore","apply":true}`)
		s.equal("clusters under the rule", s.list(""), "[3]")
		s.Admin("DELETE", fmt.Sprint(project, "/rules/", added.ID), "").Want(204)
		s.change("POST", 1, "/unmerge", "")
		s.change("POST", 2, "/unmerge", "")
		for i, log := range logs {
			c := s.Post(log, "")
			s.equal("the crash again", fmt.Sprint(c.Verdict, " ", c.Cluster.ID, " ", c.Cluster.Status), fmt.Sprint("known ", i+1, " open"))
		}
		s.equal("clusters", len(s.list("")), 2)
	})
}
