package web_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/cluster/hang"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/source/sourcetest"
	"github.com/dejapanic/dejapanic/web"
	"github.com/dejapanic/dejapanic/web/api/wire"
	"github.com/dejapanic/dejapanic/web/webtest"
)

func TestAHangIsExplainedOnlyToThoseWhoMayReadTheCode(t *testing.T) {
	tell(t, web.Config{}, func(s story) {
		before := s.Post(sample.Text("lock-order", "v1.0.0"), "version=v1.0.0")
		s.equal("a cause without the source", before.Hang.Cause == nil, true)
		s.equal("the largest pile-up", before.Hang.PileUps[0].Site.Name(), "loans.(*Desk).Lend")

		s.turnOn(sourcetest.Repository(s.t, sample.Revisions()))
		after := s.Post(sample.Text("lock-order", "v1.1.0"), "version=v1.1.0")
		s.equal("the cause", *after.Hang.Cause, hang.LockOrder)
		s.equal("its cluster", after.Cluster.ID, before.Cluster.ID)
		s.equal("the next release's", s.Post(sample.Text("lock-order", "v2.0.0"), "version=v2.0.0").Cluster.ID, before.Cluster.ID)

		lock, page := after.Hang.Holders[0].Lock, "/reports/"+reportID(after)
		s.Admin("GET", page, "").Want(200, "Locks taken in opposite orders", lock, "The stuck goroutine")
		header := url.QueryEscape(fmt.Sprintf("goroutine %d gp=0xc000007340 m=nil [sync.Mutex.Lock]:", after.Hang.Holders[0].Goroutine))
		s.Admin("GET", page+"/goroutines?package="+header, "").Want(200, "1 goroutine in 1 stack")
		s.Admin("GET", page+"/goroutines?package=desk.lend", "").Want(200, "in 2 stacks")

		s.Admin("PATCH", project, `{"public":true}`).Want(200)
		told := s.Do("", "GET", "/api/v1"+page, "")
		s.equal("the cause that a stranger is told", *webtest.JSON[wire.Report](told).Crashes[0].Hang.Cause, hang.LockOrder)
		s.equal("a stranger sees the lock's name", strings.Contains(told.Body+s.Do("", "GET", page, "").Want(200).Body, lock), false)
	})
}
