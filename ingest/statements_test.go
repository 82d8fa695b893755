package ingest_test

import (
	"fmt"
	"io"
	"net"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/storetest"
)

// A meter passes connections on to PostgreSQL, and counts what their clients send.
type meter struct{ statements, roundTrips atomic.Int64 }

// through returns the address of a database by way of the meter.
func (m *meter) through(t *testing.T, source string) string {
	address, listener := must(url.Parse(source)), must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	go func(server string) {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go m.pass(client, must(net.Dial("tcp", server)))
		}
	}(address.Host)
	address.Host, address.RawQuery = listener.Addr().String(), "sslmode=disable"
	return address.String()
}

func (m *meter) pass(client, server net.Conn) {
	defer server.Close()
	go io.Copy(client, server) //nolint:errcheck // it ends with the connection
	messages := pgproto3.NewBackend(client, io.Discard)
	executed := false
	for message, err := messages.ReceiveStartupMessage(); err == nil; message, err = messages.Receive() {
		switch message := message.(type) {
		case *pgproto3.Query:
			if !strings.HasPrefix(message.String, "--") { // the pool pings a connection that has been idle
				m.statements.Add(1)
				m.roundTrips.Add(1)
			}
		case *pgproto3.Execute:
			m.statements.Add(1)
			executed = true
		case *pgproto3.Sync:
			if executed { // else it has prepared a statement, once for the connection
				m.roundTrips.Add(1)
			}
			executed = false
		}
		if _, err := server.Write(must(message.Encode(nil))); err != nil {
			return
		}
	}
}

func TestACommitCostsTheSameForAnyNumberOfClusters(t *testing.T) {
	t.Parallel()
	var m meter
	ctx := t.Context()
	db := must(store.Open(ctx, m.through(t, storetest.New(t, "postgres"))))
	t.Cleanup(func() { db.Close() })
	s := site{t: t, db: db, project: must(db.EnsureProject(ctx, "acme/shelf")), Ingester: ingest.New(db, ingest.Options{})}
	clock := s.stopClock()
	build := 0
	commit := func(clusters, repeats int) []*store.Report {
		build++
		clock.Advance(time.Second)
		var all []ingest.Submission
		for i := range clusters * repeats {
			name := strings.Repeat("x", 1+i%clusters)
			crash := live("--- FAIL: Test"+name+" (0.00s)\n"+dump("no "+name, "shelve"+name), fmt.Sprint(build, "-", i), "environment=production", fmt.Sprint("pod=", build))
			crash.Version = fmt.Sprintf("v1.%d.0", build)
			all = append(all, crash)
		}
		return must(s.SubmitAll(ctx, s.project, all))
	}
	err := db.SaveDestination(ctx, &store.Destination{ProjectID: s.project.ID, Kind: "webhook", Choice: store.AlertChoice{Labels: labels("environment=production")}})
	s.equal("adding a destination", err, nil)
	for i, r := range commit(12, 1) {
		if c := s.cluster(r); i%2 == 0 {
			c.Status, c.FixedIn = triage.StatusResolved, []string{"v9.0.0"}
			s.equal("resolving", db.Update(ctx, s.project.ID, func(tx *store.Tx) error { return tx.SaveCluster(ctx, c) }), nil)
		}
	}
	// After another transaction, a commit can use nothing that the last one has read.
	cost := func(clusters, repeats int) [2]int64 {
		s.equal("locking", db.Update(ctx, s.project.ID, func(*store.Tx) error { return nil }), nil)
		m.statements.Store(0)
		m.roundTrips.Store(0)
		commit(clusters, repeats)
		return [2]int64{m.statements.Load(), m.roundTrips.Load()}
	}
	for name, repeats := range map[string]int{"kept": 1, "in a storm": 102} {
		few := cost(2, repeats)
		t.Logf("%s: %d statements in %d round trips", name, few[0], few[1])
		s.equal("statements and round trips for twelve clusters, "+name, cost(12, repeats), few)
	}
}
