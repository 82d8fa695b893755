package stress

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/storetest"
)

// familySize is how many bugs share a function, which makes each the neighbour of five others.
const familySize = 6

var variedFailures = [familySize]string{
	"index out of range [3] with length 3", "integer divide by zero", "slice bounds out of range [:9] with capacity 4",
	"invalid memory address or nil pointer dereference", "negative shift amount", "makeslice: len out of range",
}

// spelled is a word of its own for each number. Digits would be taken for a closure's or a value.
func spelled(n int) string {
	syllables, word := strings.Fields("ba ce di fo gu ha je ki lo mu na pe ri so tu va"), ""
	for range 4 {
		word, n = word+syllables[n%16], n/16
	}
	return strings.ToUpper(word[:1]) + word[1:]
}

// variedCrash is some 500 bytes, from a test of its own. Each bug is a cluster.
func variedCrash(bug int) string {
	family := spelled(bug / familySize)
	return fmt.Sprintf(`--- FAIL: Test%[2]s (0.01s)
panic: runtime error: %[1]s

goroutine 7 [running]:
%[4]s/%[3]s.(*Ledger).settle%[2]s(0xc0000a4000, 0x3)
	/src/%[3]s/%[5]s.go:41 +0x1d
%[4]s/%[3]s.apply%[2]s(0xc0000a4000)
	/src/%[3]s/apply.go:18 +0x45
%[4]s/%[3]s.Test%[2]s(0xc000082340)
	/src/%[3]s/apply_test.go:12 +0x25
testing.tRunner(0xc000082340, 0x5a1b20)
	/usr/local/go/src/testing/testing.go:1690 +0xf4
`, variedFailures[bug%familySize], family, strings.ToLower(spelled(bug/familySize%50)), sample.Module, strings.ToLower(family))
}

// describedBuild is a version as git describe gives it for each commit.
func describedBuild(n int) (version, commit string) {
	commit = fmt.Sprintf("%.20x", sha256.Sum256(fmt.Append(nil, n)))
	return fmt.Sprintf("v1.%d.0-%d-g%.7s", n/500, 1+n%500, commit), commit
}

// A history fills a database through ingest, like any reports, so its rows are as varied as real ones.
type history struct {
	tb          testing.TB
	store       *store.DB
	project     *store.Project
	in          *ingest.Ingester
	builds      int
	byStrangers bool
}

func newHistory(tb testing.TB, source string) *history {
	s, err := store.Open(tb.Context(), source)
	check(tb, err)
	tb.Cleanup(func() { s.Close() })
	p, err := s.EnsureProject(tb.Context(), sample.Project)
	check(tb, err)
	p, err = s.EditProject(tb.Context(), p.ID, func(p *store.Project) { p.Public = true })
	check(tb, err)
	return &history{tb: tb, store: s, project: p, in: ingest.New(s, ingest.Options{})}
}

// add stores n reports of the bugs that bugOf names, a new build every perBuild of them.
func (h *history) add(n, perBuild int, bugOf func(i int) int) {
	readings := map[int]*ingest.Reading{}
	var submissions []ingest.Submission
	for i := range n {
		bug := bugOf(i)
		if readings[bug] == nil {
			var err error
			readings[bug], err = ingest.Read(strings.NewReader(variedCrash(bug)))
			check(h.tb, err)
		}
		if i%perBuild == 0 {
			h.builds++
		}
		s := ingest.Submission{Reading: readings[bug], Trusted: !h.byStrangers}
		s.Version, s.Commit = describedBuild(h.builds)
		if submissions = append(submissions, s); len(submissions) == 500 || i == n-1 {
			_, err := h.in.SubmitAll(h.tb.Context(), h.project, submissions)
			check(h.tb, err)
			submissions = nil
		}
	}
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// storedBytes is the size of a database's tables and indexes, free pages aside.
func storedBytes(tb testing.TB, source string) (bytes float64) {
	query := `SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size`
	if strings.HasPrefix(source, "postgres") {
		query = `SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables`
	}
	db := storetest.SQL(tb, source)
	defer db.Close()
	check(tb, db.QueryRow(query).Scan(&bytes))
	return bytes
}

// analyze does what PostgreSQL's autovacuum would within a minute.
func analyze(tb testing.TB, source string) {
	if strings.HasPrefix(source, "postgres") {
		_, err := storetest.SQL(tb, source).Exec(`VACUUM ANALYZE`)
		check(tb, err)
	}
}
