package githubtest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"
)

// CommitOn adds a commit outside the default branch, as a cherry-pick onto a release's does.
func (r *Repo) CommitOn(parent string) (hash string) {
	r.g.change(func() { hash = r.commitOn(parent) })
	return hash
}

func (r *Repo) commitOn(parent string) string {
	hash := hashOf(r.g.newID())
	r.parents[hash] = parent
	return hash
}

// Tag names a commit without publishing a release.
func (r *Repo) Tag(tag, commit string) {
	r.g.change(func() { r.tags = append(r.tags, release{tag: tag, commit: commit}) })
}

// MakeDiffsHuge makes every comparison that would list its files time out.
func (r *Repo) MakeDiffsHuge() { r.g.change(func() { r.hugeDiffs = true }) }

// MergeInto merges a pull request into a side branch, whose head is parent. Its closing words close nothing.
func (i *Issue) MergeInto(branch, parent string, refers ...*Issue) (commit string) {
	i.change(func() {
		commit, i.base = i.repo.commitOn(parent), branch
		i.merge(commit, refers)
	})
	return commit
}

// MergeLinked merges a pull request that is linked to an issue in the sidebar.
// That closes the issue, whose timeline names neither it nor a commit.
func (i *Issue) MergeLinked(linked *Issue) (commit string) {
	i.change(func() {
		commit = i.repo.commit()
		i.merge(commit, nil)
		linked.timeline = append(linked.timeline, object{"event": "connected", "created_at": i.created, "commit_id": nil, "commit_url": nil})
		linked.close("completed", nil, "")
		linked.closer = i
	})
	return commit
}

func (r *Repo) resolve(name string) string {
	for _, tag := range slices.Concat(r.releases, r.tags) {
		if tag.tag == name {
			return tag.commit
		}
	}
	for commit := range r.parents {
		if strings.HasPrefix(commit, name) {
			return commit
		}
	}
	return ""
}

func (r *Repo) descends(commit, from string) bool {
	for commit != "" && commit != from {
		commit = r.parents[commit]
	}
	return commit != ""
}

// compare knows only ancestry. Its first page has the files, whatever its size.
func compare(w http.ResponseWriter, r *http.Request, repo *Repo) {
	base, head, _ := strings.Cut(chi.URLParam(r, "range"), "...")
	base, head = repo.resolve(base), repo.resolve(head)
	page, _ := paging(r)
	status := "diverged"
	switch {
	case base == "" || head == "":
		Refuse(w, http.StatusNotFound, "Not Found")
		return
	case repo.hugeDiffs && page == 1:
		Refuse(w, http.StatusInternalServerError, "Server Error: Sorry, this diff is taking too long to generate.")
		return
	case base == head:
		status = "identical"
	case repo.descends(head, base):
		status = "ahead"
	case repo.descends(base, head):
		status = "behind"
	}
	reply(w, r, http.StatusOK, encode(object{"status": status}))
}

func listTags(w http.ResponseWriter, r *http.Request, repo *Repo) {
	replyPage(w, r, repo, slices.Concat(repo.tags, repo.releases), func(t release) json.RawMessage {
		return encode(object{"name": t.tag, "commit": object{"sha": t.commit}})
	})
}

func showPull(w http.ResponseWriter, r *http.Request, i *Issue) {
	reply(w, r, http.StatusOK, encode(object{
		"number": i.Number, "merged": !i.merged.IsZero(), "merged_at": orNull(i.merged), "merge_commit_sha": orNull(i.mergeCommit),
		"base": object{"ref": i.base, "repo": i.repo.object()},
	}))
}

// showTimeline gives a fine-grained token no cross-references, as has been reported.
func showTimeline(w http.ResponseWriter, r *http.Request, i *Issue) {
	events := slices.DeleteFunc(slices.Clone(i.timeline), func(o object) bool {
		return o["event"] == "cross-referenced" && strings.HasPrefix(bearer(r), "github_pat_")
	})
	replyPage(w, r, i.repo, events, func(o object) json.RawMessage { return encode(o) })
}

// answerQuery knows one GraphQL query: that for the closer of an issue's last ClosedEvent.
func (g *GitHub) answerQuery(w http.ResponseWriter, r *http.Request) {
	var q struct {
		Variables struct {
			Owner, Name string
			Number      int
		}
	}
	err := json.NewDecoder(r.Body).Decode(&q)
	at := slices.IndexFunc(g.repos, func(repo *Repo) bool { return strings.EqualFold(repo.name(), q.Variables.Owner+"/"+q.Variables.Name) })
	if err != nil || at < 0 || g.repos[at].get(q.Variables.Number) == nil {
		reply(w, r, http.StatusOK, encode(object{"data": object{"repository": nil}, "errors": []object{{"type": "NOT_FOUND", "message": "Could not resolve it."}}}))
		return
	}
	event := object{"closer": nil}
	if pull := g.repos[at].get(q.Variables.Number).closer; pull != nil {
		event["closer"] = object{"number": pull.Number, "repository": object{"nameWithOwner": pull.repo.name()}}
	}
	reply(w, r, http.StatusOK, encode(object{"data": object{"repository": object{"issue": object{"timelineItems": object{"nodes": []object{event}}}}}}))
}
