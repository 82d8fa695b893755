package ingest_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/internal/sample"
	"github.com/dejapanic/dejapanic/maintain"
	"github.com/dejapanic/dejapanic/parse"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/kept"
	"github.com/dejapanic/dejapanic/store/storetest"
)

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A site is a project in an empty database.
type site struct {
	*ingest.Ingester
	t       *testing.T
	source  string
	db      *store.DB
	project *store.Project
}

func onEach(t *testing.T, opts ingest.Options, test func(site)) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, source string) {
		s := must(store.Open(t.Context(), source))
		defer s.Close()
		test(site{ingest.New(s, opts), t, source, s, must(s.EnsureProject(t.Context(), "acme/shop"))})
		storetest.CheckConsistent(t, source)
	})
}

// dump is a crash in a function of its own, called from main.
func dump(message, function string) string {
	return fmt.Sprintf("panic: %s\n\ngoroutine 1 [running]:\nmain.%s()\n\t/src/%[2]s.go:7 +0x1d\nmain.main()\n\t/src/main.go:9 +0x17\nexit status 2\n", message, function)
}

const nilPointer = "runtime error: invalid memory address or nil pointer dereference"

func read(text string) *ingest.Reading { return must(ingest.Read(strings.NewReader(text))) }

func (s site) submit(submission ingest.Submission) *store.Report {
	s.t.Helper()
	return must(s.Submit(s.t.Context(), s.project, submission))
}

func (s site) text(r *store.Report) string { return string(must(s.db.ReportText(s.t.Context(), r.ID))) }

func (s site) exec(query string, args ...any) {
	must(storetest.SQL(s.t, s.source).Exec(query, args...))
}

func (s site) equal(what string, got, want any) {
	s.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestAReadingMadeByHand(t *testing.T) {
	onEach(t, ingest.Options{}, func(s site) {
		for _, empty := range []*ingest.Reading{nil, {}} {
			_, err := s.Submit(t.Context(), s.project, ingest.Submission{Reading: empty})
			_, isNoCrash := errors.AsType[*ingest.NoCrashError](err)
			s.equal("an empty one is refused", isNoCrash, true)
		}
		frames := []parse.Frame{{Func: "main.pay", File: "/home/ann/shop/pay.go", Line: 3}}
		r := s.submit(ingest.Submission{Reading: must(ingest.ReadCrash(parse.Crash{Kind: parse.KindPanic, Message: "password=swordfish", Frames: frames}))})
		again := must(kept.Crashes(r, []byte(s.text(r))))[0]
		s.equal("stored", r.Crashes[0].Message+" "+r.Crashes[0].Site.File, "password=REDACTED /home/REDACTED/shop/pay.go")
		s.equal("read again", again.Message+" "+again.Frames[0].File, "password=REDACTED /home/REDACTED/shop/pay.go")
		s.equal("the caller's own frame", frames[0].File, "/home/ann/shop/pay.go")
	})
}

func TestADroppedCrashTakesItsTextAlong(t *testing.T) {
	onEach(t, ingest.Options{}, func(s site) {
		reading := read(dump(nilPointer, "quoted") + dump(nilPointer, "added"))
		text := s.text(s.submit(ingest.Submission{Reading: reading.Only(1)}))
		s.equal("the text has each", fmt.Sprint(strings.Contains(text, "main.quoted"), strings.Contains(text, "main.added")), "false true")
	})
}

func TestTheFirstReleasesTextWithAQuotedCrash(t *testing.T) {
	onEach(t, ingest.Options{}, func(s site) {
		quoted := s.submit(ingest.Submission{Reading: read(dump(nilPointer, "quoted"))})
		both := s.submit(ingest.Submission{Reading: read(dump(nilPointer, "quoted") + dump(nilPointer, "added"))})
		added := s.submit(ingest.Submission{Reading: read(dump(nilPointer, "added"))})
		s.exec(`UPDATE reports SET text_format = 1, text = (SELECT text FROM reports WHERE id = $2) WHERE id = $1`, added.ID, both.ID)

		stored := must(s.db.Report(t.Context(), added.ID))
		s.equal("its stack", must(kept.Crashes(stored, []byte(s.text(stored))))[0].Frames[0].Func, "main.added")
		result := must(maintain.New(s.db, nil).Regroup(t.Context(), s.project, nil))
		s.equal("a regrouping", fmt.Sprint(result.Resigned, result.Moves), "0 []")
		s.equal("still apart", must(s.db.Cluster(t.Context(), added.Crashes[0].ClusterID)).ID != quoted.Crashes[0].ClusterID, true)
	})
}

func TestADryRunListsAMergeByANewSignature(t *testing.T) {
	onEach(t, ingest.Options{}, func(s site) {
		first := s.submit(ingest.Submission{Reading: read(dump(nilPointer, "pay"))})
		second := s.submit(ingest.Submission{Reading: read(dump("out of stock", "ship"))})
		// As if an older reader had made two bugs of one text.
		s.exec(`UPDATE reports SET text_format = 1, text = (SELECT text FROM reports WHERE id = $2) WHERE id = $1`, second.ID, first.ID)
		gone := second.Crashes[0].ClusterID
		copied := must(store.OpenCopy(t.Context(), s.source, filepath.Join(t.TempDir(), "copy.db")))
		defer copied.Close()
		for _, db := range []*store.DB{copied, s.db} {
			dry := db == copied
			moves := must(maintain.New(db, nil).Regroup(t.Context(), s.project, nil)).Moves
			s.equal("it names the merge", len(moves) == 1 && strings.Contains(moves[0], fmt.Sprintf("merges cluster %d away", gone)), true)
			s.equal("the cluster is still there", must(s.db.Cluster(t.Context(), gone)).ID == gone, dry)
		}
	})
}

func TestAStatedBuildReachesTheFingerprint(t *testing.T) {
	onEach(t, ingest.Options{}, func(s site) {
		var signatures []string
		for _, function := range []string{"parseIfStmt", "parseForStmt"} {
			crash := s.submit(ingest.Submission{Reading: read(dump(nilPointer, function)), Version: "1.2.3", Commit: "abc1234"}).Crashes[0]
			s.equal(function, crash.Verdict, triage.VerdictNew)
			signatures = append(signatures, crash.Signature)
		}
		s.equal("moves in a regrouping", must(maintain.New(s.db, nil).Regroup(t.Context(), s.project, nil)).Moves, "[]")
		f := must(s.db.Signature(t.Context(), s.project.ID, signatures[0])).Fingerprint
		s.equal("the build", f.Version+" "+f.Commit, "v1.2.3 abc1234")
	})
}

func TestAPanicInStoredLosesNoAnswer(t *testing.T) {
	onEach(t, ingest.Options{Stored: func(*store.Report) { panic("the caller's fault") }}, func(s site) {
		s.equal("verdict", s.submit(ingest.Submission{Reading: read(dump("no", "pay"))}).Crashes[0].Verdict, triage.VerdictNew)
		s.equal("reports", storetest.Count(s.t, s.source, "reports"), 1)
	})
}

func TestAKeyCoversWhatWasSent(t *testing.T) {
	onEach(t, ingest.Options{}, func(s site) {
		send := func(message, commit string) string {
			return s.submit(ingest.Submission{Reading: read(dump(message, "pay")), Key: "job-", Commit: commit, Trusted: true}).ID
		}
		first := send("no card 1", "")
		s.equal("another message is a repeat", send("no card 2", "") == first, false)
		s.equal("another commit is a repeat", send("no card 1", "abc1234") == first, false)
		s.equal("the repeat", send("no card 1", ""), first)

		// The first release kept the hash of "true job-".
		s.exec(`UPDATE reports SET idempotency_key = 'fdd498f2cae2c183c947105c5b8d6552' WHERE id = $1`, first)
		s.equal("the repeat of a first release's report", send("no card 1", ""), first)
		s.equal("another message is a repeat of that", send("no card 3", "") == first, false)
	})
}

func TestALongVersionInAPathIsLeftOut(t *testing.T) {
	onEach(t, ingest.Options{}, func(s site) {
		text := "panic: no\n\ngoroutine 1 [running]:\ngithub.com/acme/shop.Pay()\n\t/go/pkg/mod/github.com/acme/shop@v9.1.0+" +
			strings.Repeat("a", 800) + "/pay.go:7 +0x1d\n"
		r := s.submit(ingest.Submission{Reading: read(text)})
		s.equal("versions", fmt.Sprintf("%q %q %q", r.Version, r.Crashes[0].Version, r.Crashes[0].Answer.Cluster.Versions), `"" "" []`)
	})
}

func TestStrangersStoreWhatTheirSizeAndBudgetAllow(t *testing.T) {
	onEach(t, ingest.Options{StrangerBudget: 400 << 10}, func(s site) {
		clock := s.stopClock()
		send := func(sender string, trusted bool) (*store.Report, error) {
			var log strings.Builder
			for i := range 40 {
				log.WriteString(dump(nilPointer, fmt.Sprint(sender, "Step", i)))
			}
			return s.Submit(t.Context(), s.project, ingest.Submission{Reading: read(log.String()), Sender: sender, Trusted: trusted})
		}
		refused := func(sender string) bool {
			_, err := send(sender, false)
			_, spent := errors.AsType[*ingest.BudgetError](err)
			return spent
		}
		r := must(send("a", false))
		s.equal("some crashes are left out", len(r.Crashes) > 5 && len(r.Crashes) < 40, true)
		s.equal("it says so", strings.Contains(fmt.Sprint(r.Warnings), fmt.Sprint(40-len(r.Crashes), " of its 40")), true)
		s.equal("past the sender's share, another's turn, past the budget", fmt.Sprint(refused("a"), refused("b"), refused("c")), "true false true")
		s.equal("a trusted report's crashes", len(must(send("d", true)).Crashes), 40)
		clock.Advance(24 * time.Hour)
		s.equal("refused the next day", refused("a"), false)
	})
}

func TestRegroupingSavesATestsPackage(t *testing.T) {
	onEach(t, ingest.Options{}, func(s site) {
		r := s.submit(ingest.Submission{Reading: read(sample.Text("flush-timeout", "v1.0.0"))})
		want := r.Crashes[0].TestPackage
		s.exec(`UPDATE crashes SET test_package = ''`)
		must(maintain.New(s.db, nil).Regroup(t.Context(), s.project, nil))
		s.equal("its package", must(s.db.Report(t.Context(), r.ID)).Crashes[0].TestPackage, cmp.Or(want, "some package"))
	})
}

func TestASecretAtALimitIsNowhere(t *testing.T) {
	const secret, dsn = "swordfish", " postgres://app:swordfish-and-more@db/shop"
	for name, log := range map[string]string{
		"across the message's end":   dump(strings.Repeat("a", 8<<10-len(" postgres://app:swordfish"))+dsn, "pay"),
		"across a line's end":        strings.Repeat("a", 300-len(" postgres://app:swordfish")) + dsn + "\n" + dump("no", "pay"),
		"named above the kept lines": "- name: DB_PASSWORD\n  value: " + secret + "\nloading\nloaded\n" + dump("no", "pay"),
		"named above the message":    "- name: DB_PASSWORD\n" + dump("bad value: "+secret, "pay"),
	} {
		reading := read(log)
		again := read(reading.Text()).Crashes()[0]
		if strings.Contains(reading.Text(), secret) || reading.Crashes()[0].Message != again.Message {
			t.Errorf("%s: the message is %.80q, and the text %.400q", name, reading.Crashes()[0].Message, reading.Text())
		}
	}
}
