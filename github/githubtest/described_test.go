//go:build described

package githubtest

import (
	"encoding/json"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
)

// TestAnswersAreAsDescribed holds the fake to GitHub's OpenAPI description, the file that
// DEJAPANIC_TEST_GITHUB_OPENAPI names. The fake may leave a field out, but not invent one or change its type.
func TestAnswersAreAsDescribed(t *testing.T) {
	described, err := openapi3.NewLoader().LoadFromFile(os.Getenv("DEJAPANIC_TEST_GITHUB_OPENAPI"))
	if err != nil {
		t.Fatal(err)
	}
	g := New(t)
	g.Grant("ghp_ann", Account{Login: "ann", Role: "write"})
	repo := g.Repo("acme/shelf")
	issue := repo.Issue("Crash", "text")
	issue.Comment("text")
	issue.SetMilestone("v1.0.0")
	issue.Fix()
	issue.Reopen()
	commit := repo.Pull("Fix", "Fixes #1").Merge(issue)
	repo.Pull("Linked", "").MergeLinked(issue)
	repo.Release("v1.0.0", commit)
	gist := g.Gist("text")
	values := strings.NewReplacer("{owner}", "acme", "{repo}", "shelf", "{issue_number}", "1", "{pull_number}", "2", "{username}", "ann",
		"{basehead}", commit+"...v1.0.0", "{gist_id}", gist[strings.LastIndexByte(gist, '/')+1:], "{comment_id}", decimal(issue.comments[0].id))
	for _, route := range []string{
		"GET /user", "GET /gists/{gist_id}", "GET R", "GET R/collaborators/{username}/permission", "GET R/releases", "GET R/tags", "GET R/compare/{basehead}",
		"GET R/issues", "GET R/issues/comments", "GET I", "GET I/comments", "GET I/timeline", "GET R/pulls/{pull_number}",
		"POST R/issues", "POST I/comments", "POST I/labels", "PATCH I", "PATCH R/issues/comments/{comment_id}",
	} {
		method, path, _ := strings.Cut(strings.NewReplacer(" R", " /repos/{owner}/{repo}", " I", " /repos/{owner}/{repo}/issues/{issue_number}").Replace(route), " ")
		request, _ := http.NewRequestWithContext(t.Context(), method, g.URL+apiRoot+values.Replace(path)+"?state=all", strings.NewReader(`{"title":"a","body":"b","labels":["c"]}`))
		request.Header.Set("Authorization", "Bearer ghp_ann")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		var answer any
		err = json.NewDecoder(response.Body).Decode(&answer)
		_ = response.Body.Close()
		want := described.Paths.Value(path).GetOperation(method).Responses.Status(response.StatusCode)
		if err != nil || want == nil || response.StatusCode >= 300 {
			t.Errorf("%s: status %d, %v", route, response.StatusCode, err)
			continue
		}
		for _, misfit := range misfits(route+" ", answer, want.Value.Content.Get("application/json").Schema.Value) {
			// A pull request's repository has these undescribed, by go-github's issue 3229.
			if !strings.Contains(misfit, ".base.repo.custom_properties") {
				t.Error(misfit)
			}
		}
	}
}

func misfits(at string, value any, schema *openapi3.Schema) (found []string) {
	if choices := slices.Concat(schema.AnyOf, schema.OneOf, schema.AllOf); len(choices) > 0 && (value != nil || !schema.Nullable) {
		for i, choice := range choices {
			if these := misfits(at, value, choice.Value); i == 0 || len(these) < len(found) {
				found = these
			}
		}
		return found
	}
	switch value := value.(type) {
	case object:
		for name, field := range value {
			if property := schema.Properties[name]; property != nil {
				found = append(found, misfits(at+"."+name, field, property.Value)...)
			} else if open := schema.AdditionalProperties; open.Schema != nil {
				found = append(found, misfits(at+"."+name, field, open.Schema.Value)...)
			} else if open.Has == nil || !*open.Has {
				found = append(found, at+"."+name+" is not described")
			}
		}
	case []any:
		if schema.Items == nil {
			return []string{at + " is no list"}
		}
		for _, item := range value {
			found = append(found, misfits(at+"[]", item, schema.Items.Value)...)
		}
	default:
		if err := schema.VisitJSON(value); err != nil {
			reason, _, _ := strings.Cut(err.Error(), "\n")
			found = append(found, at+": "+reason)
		}
	}
	return found
}
