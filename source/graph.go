package source

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

// A graph is a repository's commits. Questions of ancestry cost git a walk each, and a search asks hundreds.
type graph struct {
	// nodes has parents before their children, and is otherwise by date. Commits are known by their index in it.
	nodes []node
	index map[string]int
	// mainline holds the default branch's history, and published that of the tags too.
	mainline, published commitSet

	timelines *lru.Cache[timelineKey, *timeline]
	matches   *lru.Cache[string, *match]
}

type node struct {
	Commit
	tree      string
	committed time.Time
	// parents holds those that are in the graph. A plain commit has one, and is no merge.
	parents []int
	plain   bool
	// body is the message past its subject. It is kept only if it may be evidence.
	body string
}

func (n *node) build() Build { return Build{Commit: n.Hash, tree: n.tree, date: n.committed} }

// A commitSet says of each commit of a graph whether it belongs.
type commitSet []bool

type graphKey struct {
	repo *Repo
	year int
}

// allYears asks for the whole history.
const allYears = 0

// graph reads the commits from the start of a year on. Few graphs are cached, since a large one takes tens of megabytes.
func (r *Repo) graph(ctx context.Context, year int) (*graph, error) {
	if g, ok := r.graphs.Get(graphKey{r, year}); ok {
		return g, nil
	}
	r.progress("Reading the history")
	g := &graph{index: map[string]int{}, timelines: newLRU[timelineKey, *timeline](64), matches: newLRU[string, *match](16)}
	args := []string{"log", "-z", "--date-order", "--reverse", "--format=%H%n%T%n%P%n%at%n%ct%n%an%n%s%n%b", "--tags", "--branches", "--remotes"}
	if year > 1970 {
		args = append(args, fmt.Sprintf("--since=%d-01-01T00:00:00Z", year))
	}
	if r.head.Commit != "" {
		args = append(args, r.head.Commit)
	}
	if err := r.stream(ctx, nil, g.add, append(args, "--")...); err != nil {
		return nil, err
	}
	// A checkout may lag behind the branch that it was cloned from. Where there is no such branch, git prints nothing.
	upstream, err := r.git(ctx, "for-each-ref", "--format=%(objectname)", "refs/remotes/origin/HEAD")
	if err != nil {
		return nil, err
	}
	tips := g.indexesOf([]Build{r.head, {Commit: strings.TrimSpace(upstream)}})
	g.mainline, g.published = g.ancestors(tips...), g.ancestors(append(tips, g.indexesOf(r.releases)...)...)
	r.graphs.Add(graphKey{r, year}, g)
	return g, nil
}

func (g *graph) add(record string) {
	fields := strings.SplitN(record, "\n", 8)
	if len(fields) < 8 {
		return
	}
	n := node{
		Commit: Commit{Hash: strings.Clone(fields[0]), Date: unixTime(fields[3]), Author: strings.Clone(fields[5]), Subject: strings.Clone(fields[6])},
		tree:   strings.Clone(fields[1]), committed: unixTime(fields[4]),
	}
	for parent := range strings.FieldsSeq(fields[2]) {
		if i, ok := g.index[parent]; ok {
			n.parents = append(n.parents, i)
		}
	}
	n.plain = len(n.parents) == 1 && !strings.Contains(fields[2], " ")
	if n.plain {
		n.body = worthKeeping(fields[7])
	}
	g.index[n.Hash] = len(g.nodes)
	g.nodes = append(g.nodes, n)
}

func (g *graph) indexesOf(builds []Build) (commits []int) {
	for _, b := range builds {
		if i, ok := g.index[b.Commit]; ok {
			commits = append(commits, i)
		}
	}
	return commits
}

func (g *graph) setOf(commits ...int) commitSet {
	set := make(commitSet, len(g.nodes))
	for _, i := range commits {
		set[i] = true
	}
	return set
}

// ancestors returns some commits and all that they contain.
func (g *graph) ancestors(commits ...int) commitSet {
	set := g.setOf(commits...)
	for i := len(set) - 1; i >= 0; i-- {
		for _, parent := range g.nodes[i].parents {
			set[parent] = set[parent] || set[i]
		}
	}
	return set
}

// descendants returns some commits and all that contain one of them.
func (g *graph) descendants(commits ...int) commitSet {
	set := g.setOf(commits...)
	for i := range set {
		set[i] = set[i] || set.hasAny(g.nodes[i].parents)
	}
	return set
}

// inAll returns the commits that each of some builds contains.
func (g *graph) inAll(builds []int) commitSet {
	common, covered := g.ancestors(builds[0]), g.descendants(builds[0])
	// Only a build that descends from no other can take any away. Past so many of those, little is left to take.
	rounds := 64
	for _, b := range builds {
		if covered[b] || rounds == 0 {
			continue
		}
		rounds--
		has, later := g.ancestors(b), g.descendants(b)
		for i := range common {
			common[i], covered[i] = common[i] && has[i], covered[i] || later[i]
		}
	}
	return common
}

// withCopies adds to some commits their cherry-picks and their originals, which keep the subject and the author's date.
func (g *graph) withCopies(set commitSet) commitSet {
	type identity struct {
		subject string
		written int64
	}
	outside := map[identity][]int{}
	for i, n := range g.nodes {
		if id := (identity{n.Subject, n.Date.Unix()}); !set[i] {
			outside[id] = append(outside[id], i)
		}
	}
	wider := slices.Clone(set)
	for i, n := range g.nodes {
		for _, twin := range outside[identity{n.Subject, n.Date.Unix()}] {
			wider[twin] = wider[twin] || set[i] && g.mainline[i] != g.mainline[twin]
		}
	}
	return wider
}

func (s commitSet) hasAny(commits []int) bool {
	return slices.ContainsFunc(commits, func(i int) bool { return s[i] })
}
