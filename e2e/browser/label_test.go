package browser

import (
	"fmt"
	"testing"

	"github.com/dejapanic/dejapanic/internal/sample"
)

// fromPod is a sample crash in a shipper's record.
func fromPod(bug, environment, pod string) string {
	return fmt.Sprintf(`{"log":%q,"env":%q,"kubernetes":{"pod_name":%q},"note":"<b>as typed</b>"}`, sample.Text(bug, "v1.1.0"), environment, pod)
}

func TestFromALabelToItsCrashesRulesAndAlerts(t *testing.T) {
	t.Parallel()
	b := maintainer(t)
	b.server.Post(fromPod("nil-author", "production", "web-1"), "")
	b.server.Post(fromPod("nil-author", "staging", "web-2"), "")
	b.server.Post(fromPod("page-index", "staging", "web-2"), "")

	b.open("/clusters/1")
	b.sees("By label", "production", "staging")
	b.follow("web-1")
	b.sees("pod=web-1 ×")
	b.follow("runtime error")
	b.sees("Its log record", "<b>as typed</b>")
	b.follow("production")
	b.sees("environment=production ×", "1 cluster\n")
	b.follow("environment=production ×")
	b.sees("2 clusters")

	b.open(projectPage + "/rules")
	b.fill("labels", "environment=staging\npod=web-2")
	b.follow("Preview")
	b.sees("1 of 2 crashes", "1 of 1 crash")

	b.open(projectPage + "/settings")
	b.fill("alert_url", b.server.GitHub.Site.Web.String())
	b.fill("labels", "production")
	b.follow("Add the destination")
	b.sees("write it like environment=production")
	b.fill("labels", "environment=production")
	b.follow("Add the destination")
	b.server.Admin("GET", "/api/v1"+projectPage+"/alert", "").Want(200, `"labels":{"environment":"production"}`)
}
