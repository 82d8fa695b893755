package maintain

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dejapanic/dejapanic/cluster/rule"
	"github.com/dejapanic/dejapanic/cluster/triage"
	"github.com/dejapanic/dejapanic/internal/phrase"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/store"
)

// Plan is what a rule would do to the crashes that are stored. A preview shows it, and applying the rule carries it out.
type Plan struct {
	// Catches has the oldest cluster first.
	Catches []Catch
	Left    Left
	// Complete is false if there were more reports' texts to read than a preview does.
	Complete bool
	// Cluster is the one that the rule's crashes will go to, or nil for a new one.
	Cluster *triage.Cluster
	// Token names this plan, for [Service.AddRule].
	Token string
}

// Catch is the stored crashes of one cluster that a rule catches.
type Catch struct {
	Cluster *triage.Cluster
	// Count is the crashes, kept or only counted.
	Count int64

	crashes []triage.CrashID
	// counted holds the ids of the rows that count crashes with no report, by signature.
	counted map[string][]int64
	// bySignature says that the rule holds for every crash with their signatures, also for those to come.
	bySignature bool
}

func (c Catch) whole() bool { return c.Count >= c.Cluster.Count }

// Left counts the stored crashes that stay as they are, although the rule may hold for them.
type Left struct {
	// Unknown ones no longer have the message, frames or labels that it asks about.
	Unknown int64
	// Shared ones are in a report with a crash that is not dropped.
	Shared int64
	// Decided ones are all that a resolved or flagged cluster has, which keeps them with its fix.
	Decided int64
}

// Count sums the catches.
func (p *Plan) Count() (n int64) {
	for _, c := range p.Catches {
		n += c.Count
	}
	return n
}

// Notes says, a sentence each, where the crashes go and what stays as it is.
func (p *Plan) Notes(r *rule.Rule) (notes []string) {
	add := func(n int64, format string) {
		if n > 0 {
			notes = append(notes, fmt.Sprintf(format, phrase.Count(n, "crash")))
		}
	}
	switch {
	case p.Cluster == nil && r.ClusterID != 0:
		notes = append(notes, fmt.Sprintf("Cluster %d keeps its status, since it has a fix or may get crashes that the rule does not catch. The rule gets an ignored cluster of its own.", r.ClusterID))
	case p.Cluster != nil && r.ClusterID == 0:
		notes = append(notes, fmt.Sprintf("Its crashes go to cluster %d, which keeps its fix.", p.Cluster.ID))
	}
	add(p.Left.Unknown, "It leaves %s whose message, frames or labels were not kept, or not read.")
	add(p.Left.Shared, "It leaves %s in reports that also hold other crashes.")
	add(p.Left.Decided, "It leaves %s in resolved or flagged clusters that have no others.")
	if !p.Complete {
		notes = append(notes, fmt.Sprintf("It has read the frames of the latest %s only.", phrase.Count(previewTexts, "crash")))
	}
	return notes
}

// previewTexts keeps a preview to some seconds.
const previewTexts = 20_000

// PreviewRule plans what a new rule would do to what is stored.
func (s *Service) PreviewRule(ctx context.Context, p *store.Project, r *rule.Rule) (*Plan, error) {
	latest, err := s.db.Latest(ctx, p.ID)
	if err != nil {
		return nil, err
	}
	return s.plan(ctx, p, r, latest, previewTexts)
}

// ErrPlanChanged refuses to apply a rule that would no longer do what its preview showed.
var ErrPlanChanged = problem.Conflict("the rule, or what it would catch, has changed since its preview, so nothing was done: look at the preview again")

// planAgain makes the plan that a token names, from the crashes that were there then. Without a token it plans for all.
func (s *Service) planAgain(ctx context.Context, p *store.Project, r *rule.Rule, token string) (*Plan, error) {
	if token == "" {
		latest, err := s.db.Latest(ctx, p.ID)
		if err != nil {
			return nil, err
		}
		return s.plan(ctx, p, r, latest, math.MaxInt)
	}
	report, rest, _ := strings.Cut(token, ".")
	counted, _, _ := strings.Cut(rest, ".")
	latest := store.Latest{Report: report}
	latest.Counted, _ = strconv.ParseInt(counted, 10, 64) // a token that is no token differs from the plan's
	plan, err := s.plan(ctx, p, r, latest, previewTexts)
	if err == nil && plan.Token != token {
		return nil, ErrPlanChanged
	}
	return plan, err
}

func (s *Service) plan(ctx context.Context, p *store.Project, r *rule.Rule, latest store.Latest, maxTexts int) (*Plan, error) {
	if err := s.CheckRule(ctx, p, r); err != nil {
		return nil, err
	}
	older, err := s.db.Rules(ctx, p.ID)
	if err != nil {
		return nil, err
	}
	ids, err := s.db.ClusterIDs(ctx, p.ID)
	if err != nil {
		return nil, err
	}
	plan := &Plan{}
	search := &ruleSearch{db: s.db, project: p, rule: r, alone: rule.NewSet(r), all: rule.NewSet(append(older, r)...), latest: latest, texts: maxTexts}
	search.homes = map[*rule.Rule]int64{}
	for _, o := range older {
		if o.ClusterID == 0 {
			continue
		}
		home, err := s.db.Cluster(ctx, o.ClusterID)
		if err != nil {
			return nil, err
		}
		search.homes[o] = home.ID
	}
	for _, id := range slices.Backward(ids) {
		catch, err := search.cluster(ctx, id)
		if err != nil {
			return nil, err
		}
		if catch.Count > 0 {
			plan.Catches = append(plan.Catches, catch)
		}
	}
	slices.Reverse(plan.Catches)
	plan.Left.Unknown, plan.Complete = search.unknown, search.texts >= 0
	if r.Action == rule.Drop {
		err = s.leaveSharedReports(ctx, p.ID, plan)
	} else {
		err = s.chooseCluster(ctx, r, plan)
	}
	plan.Catches = slices.DeleteFunc(plan.Catches, func(c Catch) bool { return c.Count == 0 })
	plan.Token = fmt.Sprintf("%s.%d.%s", latest.Report, latest.Counted, plan.digest(r))
	return plan, err
}

// digest leaves the counts out, since a storm's rows grow all the time.
func (p *Plan) digest(r *rule.Rule) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %s %d", fmt.Sprintf("%#v", r.Conditions), r.Action, r.ClusterID)
	for _, c := range p.Catches {
		fmt.Fprintln(hash, c.Cluster.ID, c.crashes, c.counted)
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// leaveSharedReports takes out of a plan the crashes whose reports also hold others. A report is deleted whole or not at all.
func (s *Service) leaveSharedReports(ctx context.Context, projectID int64, plan *Plan) error {
	caught := map[string]int{}
	for _, c := range plan.Catches {
		for _, id := range c.crashes {
			caught[id.Report]++
		}
	}
	shared := map[string]bool{}
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(caught)), regroupStep) {
		reports, err := s.db.ReportsByID(ctx, projectID, ids)
		if err != nil {
			return err
		}
		for _, r := range reports {
			shared[r.ID] = len(r.Crashes) > caught[r.ID]
		}
	}
	for i := range plan.Catches {
		c := &plan.Catches[i]
		all := len(c.crashes)
		c.crashes = slices.DeleteFunc(c.crashes, func(id triage.CrashID) bool { return shared[id.Report] })
		c.Count -= int64(all - len(c.crashes))
		plan.Left.Shared += int64(all - len(c.crashes))
	}
	return nil
}

// chooseCluster decides where a rule's crashes go, so that no fix or flag is lost and nothing else is ignored with them.
func (s *Service) chooseCluster(ctx context.Context, r *rule.Rule, plan *Plan) (err error) {
	isDecided := func(c Catch) bool {
		return c.whole() && (c.Cluster.Status == triage.StatusResolved || c.Cluster.Flag != "")
	}
	if r.ClusterID != 0 {
		if plan.Cluster, err = s.db.Cluster(ctx, r.ClusterID); err != nil {
			return err
		}
	} else if at := slices.IndexFunc(plan.Catches, isDecided); at >= 0 && r.Action == rule.Group {
		plan.Cluster = plan.Catches[at].Cluster
	}
	isHome := func(c Catch) bool { return plan.Cluster != nil && c.Cluster.ID == plan.Cluster.ID }
	if r.Action == rule.Ignore && plan.Cluster != nil && plan.Cluster.Status != triage.StatusIgnored {
		if !slices.ContainsFunc(plan.Catches, func(c Catch) bool { return isHome(c) && c.whole() && c.bySignature && !isDecided(c) }) {
			plan.Cluster = nil
		}
	}
	for i, c := range plan.Catches {
		if isDecided(c) && !isHome(c) {
			plan.Left.Decided += c.Count
			plan.Catches[i].Count = 0
		}
	}
	return nil
}
