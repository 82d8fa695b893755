package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sort"
	"strconv"
)

const (
	// Past these depths GitHub refuses the issue list an offset, and ends the comment list.
	maxIssueOffset = 1000
	maxComments    = 30_000
)

func paging(r *http.Request) (page, size int) {
	page, _ = strconv.Atoi(r.FormValue("page"))
	size, _ = strconv.Atoi(r.FormValue("per_page"))
	return max(page, 1), min(cmp.Or(size, 30), 100)
}

func linkNext(w http.ResponseWriter, r *http.Request, repo *Repo, name, value string) {
	query := r.URL.Query()
	query.Set(name, value)
	w.Header().Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, repo.byID(), afterRepo(r), query.Encode()))
}

func replyList[T any](w http.ResponseWriter, r *http.Request, items []T, render func(T) json.RawMessage) {
	body := append(make([]byte, 0, 2048*len(items)+2), '[')
	for n, item := range items {
		if n > 0 {
			body = append(body, ',')
		}
		body = append(body, render(item)...)
	}
	reply(w, r, http.StatusOK, append(body, ']'))
}

func replyPage[T any](w http.ResponseWriter, r *http.Request, repo *Repo, items []T, render func(T) json.RawMessage) {
	page, size := paging(r)
	if page*size < len(items) {
		linkNext(w, r, repo, "page", decimal(page+1))
	}
	replyList(w, r, items[min((page-1)*size, len(items)):min(page*size, len(items))], render)
}

// listIssues pages by cursor. It has pull requests too, and by default only what is open, newest first.
func listIssues(w http.ResponseWriter, r *http.Request, repo *Repo) {
	page, size := paging(r)
	if page*size > maxIssueOffset {
		Refuse(w, http.StatusUnprocessableEntity, "Pagination with the page parameter is not supported for large datasets, please use cursor based pagination (after/before)")
		return
	}
	state, since := cmp.Or(r.FormValue("state"), "open"), parseTime(r.FormValue("since"))
	issues := slices.Clone(repo.issues)
	if r.FormValue("sort") == "updated" {
		slices.SortStableFunc(issues, func(a, b *Issue) int { return a.updated.Compare(b.updated) })
	}
	if r.FormValue("direction") != "asc" {
		slices.Reverse(issues)
	}
	if cursor, err := strconv.ParseInt(r.FormValue("after"), 36, 64); err == nil {
		issues = issues[slices.IndexFunc(issues, func(i *Issue) bool { return i.id == cursor })+1:]
	}
	issues = slices.DeleteFunc(issues, func(i *Issue) bool {
		return i.deleted || state != "all" && state != i.state() || !i.updated.After(since)
	})
	issues = issues[min((page-1)*size, len(issues)):]
	if len(issues) > size {
		issues = issues[:size]
		linkNext(w, r, repo, "after", strconv.FormatInt(issues[size-1].id, 36))
	}
	replyList(w, r, issues, (*Issue).json)
}

// listAllComments ends at its cap without a word, as GitHub's does.
func listAllComments(w http.ResponseWriter, r *http.Request, repo *Repo) {
	if page, size := paging(r); page*size > maxComments {
		Refuse(w, http.StatusUnprocessableEntity, "In order to keep the API fast for everyone, pagination is limited for this resource.")
		return
	}
	since := parseTime(r.FormValue("since"))
	comments := repo.comments[sort.Search(len(repo.comments), func(n int) bool { return repo.comments[n].updated.After(since) }):]
	if r.FormValue("sort") != "updated" {
		comments = slices.SortedFunc(slices.Values(comments), func(a, b *Comment) int { return cmp.Compare(a.id, b.id) })
	}
	if r.FormValue("sort") != "" && r.FormValue("direction") != "asc" {
		comments = slices.Clone(comments)
		slices.Reverse(comments)
	}
	replyPage(w, r, repo, comments[:min(len(comments), maxComments)], (*Comment).json)
}

func listReleases(w http.ResponseWriter, r *http.Request, repo *Repo) {
	releases := slices.Clone(repo.releases)
	slices.Reverse(releases)
	replyPage(w, r, repo, releases, func(r release) json.RawMessage {
		return encode(object{"tag_name": r.tag, "draft": false, "prerelease": false, "published_at": r.at})
	})
}
