package maintain

import (
	"context"
	"errors"
	"slices"

	"github.com/dejapanic/dejapanic/cluster/rule"
	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/store"
	"github.com/dejapanic/dejapanic/store/kept"
)

// A ruleSearch finds the stored crashes that a new rule would have caught, each by its own facts.
type ruleSearch struct {
	db      *store.DB
	project *store.Project
	rule    *rule.Rule
	// all has the older rules first, since a crash that one of them catches is not this rule's.
	alone, all rule.Set
	// homes maps each older rule to the cluster that holds its crashes today.
	homes map[*rule.Rule]int64
	// latest leaves out the crashes that came after a preview.
	latest store.Latest
	// texts is how many more reports' texts it may read. Below 0, it has wanted more.
	texts int
	// unknown counts the crashes that it could not judge.
	unknown int64
	// shared holds what all crashes with a signature have, for the cluster at hand.
	shared map[string]rule.Crash
}

const searchStep = 1000

func (s *ruleSearch) cluster(ctx context.Context, id int64) (Catch, error) {
	c, err := s.db.Cluster(ctx, id)
	if errors.Is(err, store.ErrNotFound) || err == nil && c.ID != id { // it was deleted or merged meanwhile
		return Catch{}, nil
	}
	if err != nil {
		return Catch{}, err
	}
	s.shared = map[string]rule.Crash{}
	catch := Catch{Cluster: c, counted: map[string][]int64{}, bySignature: true}
	if err := s.keptCrashes(ctx, &catch); err != nil {
		return catch, err
	}
	return catch, s.countedCrashes(ctx, &catch)
}

func (s *ruleSearch) keptCrashes(ctx context.Context, catch *Catch) error {
	for last := (*store.Crash)(nil); ; {
		crashes, err := s.db.CrashesBefore(ctx, catch.Cluster, "", last, searchStep)
		if err != nil {
			return err
		}
		for _, last = range crashes {
			if last.Pinned || rule.Signed(last.Signature) || last.ID.Report > s.latest.Report {
				continue
			}
			facts, err := s.factsOf(ctx, last)
			if err != nil {
				return err
			}
			if s.take(catch, facts, last.Signature, 1) {
				catch.crashes = append(catch.crashes, last.ID)
			}
		}
		if len(crashes) < searchStep {
			return nil
		}
	}
}

func (s *ruleSearch) countedCrashes(ctx context.Context, catch *Catch) error {
	for after := int64(0); ; {
		rows, err := s.db.CountedAfter(ctx, catch.Cluster.ID, after, searchStep)
		if err != nil {
			return err
		}
		for _, row := range rows {
			after = row.ID
			if rule.Signed(row.Signature) || row.ID > s.latest.Counted {
				continue
			}
			facts, err := s.sharedBy(ctx, row.Signature)
			if err != nil {
				return err
			}
			facts.Test, facts.Labels = row.Test, row.Labels
			facts.Partial.Test, facts.Partial.Labels = false, row.Labels != row.Labels.Only(func(_, value string) bool { return value != "" })
			if s.take(catch, facts, row.Signature, row.Count) {
				catch.counted[row.Signature] = append(catch.counted[row.Signature], row.ID)
			}
		}
		if len(rows) < searchStep {
			return nil
		}
	}
}

// take counts some crashes in a catch if the new rule is surely the one for them, and reports whether it is.
func (s *ruleSearch) take(catch *Catch, facts rule.Crash, signature string, count int64) bool {
	may, sure := s.alone.Catch(facts)
	if may == nil {
		return false
	}
	for i := range s.all[:len(s.all)-1] {
		older, surely := s.all[i : i+1].Catch(facts)
		if older != nil && (surely || s.homes[older] == catch.Cluster.ID) {
			return false
		}
	}
	if !sure {
		s.unknown += count
		return false
	}
	r, always := s.alone.Catch(s.shared[signature])
	catch.Count, catch.bySignature = catch.Count+count, catch.bySignature && r != nil && always
	return true
}

// factsOf returns what is known of a kept crash. It reads the crash's text only if its row cannot decide.
func (s *ruleSearch) factsOf(ctx context.Context, c *store.Crash) (rule.Crash, error) {
	shared, err := s.sharedBy(ctx, c.Signature)
	if err != nil {
		return rule.Crash{}, err
	}
	facts := c.ForRules(slices.Clip(shared.Frames))
	if c.Site != nil {
		facts.Frames = append(facts.Frames, *c.Site)
	}
	facts.Partial.Frames = true
	r, _ := s.alone.Catch(facts)
	if _, sure := s.all.Catch(facts); r == nil || sure {
		return facts, nil
	}
	s.texts--
	if s.texts < 0 {
		return facts, nil
	}
	text, err := s.db.ReportText(ctx, c.ID.Report)
	if errors.Is(err, store.ErrNotFound) {
		return facts, nil
	}
	if err != nil || !s.all.MayNameFrames(text) {
		facts.Partial.Frames = false
		return facts, err
	}
	reports, err := s.db.ReportsByID(ctx, s.project.ID, []string{c.ID.Report})
	if len(reports) == 0 {
		return facts, err
	}
	read, err := kept.Crash(reports[0], text, c.ID.Index)
	if read == nil {
		return facts, err
	}
	signed := ingest.Sign(s.project, read, reports[0], c.Version)
	signed.Row = *c
	return signed.ForRules(), nil
}

// sharedBy returns what every crash with a signature has.
func (s *ruleSearch) sharedBy(ctx context.Context, signature string) (rule.Crash, error) {
	if facts, ok := s.shared[signature]; ok {
		return facts, nil
	}
	facts := rule.Crash{Partial: rule.Partial{Message: true, Test: true, Frames: true, Labels: true}}
	g, err := s.db.Signature(ctx, s.project.ID, signature)
	if err == nil {
		facts.Kind = g.Fingerprint.Kind
		facts.Message, facts.Frames = g.Fingerprint.Shared()
	} else if !errors.Is(err, store.ErrNotFound) {
		return facts, err
	}
	s.shared[signature] = facts
	return facts, nil
}
