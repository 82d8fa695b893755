package githubtest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"time"
)

// Objects carry GitHub's bulk too, so that a page costs what a real one does.
type object = map[string]any

func decimal[N int | int64](n N) string { return strconv.FormatInt(int64(n), 10) }

func hashOf(id int64) string {
	sum := sha256.Sum256([]byte(decimal(id)))
	return hex.EncodeToString(sum[:20])
}

func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

func encode(value any) []byte {
	text, _ := json.Marshal(value) // only plain values come here
	return text
}

func (r *Repo) api() string { return r.g.URL + apiRoot + "/repos/" + r.name() }

func (r *Repo) object() object {
	owner := object{"type": "User"}
	if len(r.members) > 0 {
		owner["type"] = "Organization"
	}
	return object{
		"id": r.id, "full_name": r.name(), "private": r.private, "default_branch": "trunk", "has_issues": true, "html_url": r.g.URL + "/" + r.name(),
		"owner": owner, "custom_properties": object{"tier": "gold", "teams": []string{"search", "storage"}},
	}
}

func (i *Issue) reference() string { return "#" + decimal(i.Number) }

func (i *Issue) api() string { return i.repo.api() + "/issues/" + decimal(i.Number) }

func (i *Issue) page() string {
	kind := "/issues/"
	if i.pull {
		kind = "/pull/"
	}
	return i.repo.g.URL + "/" + i.repo.name() + kind + decimal(i.Number)
}

func (i *Issue) state() string {
	if i.closed.IsZero() {
		return "open"
	}
	return "closed"
}

func (g *GitHub) user(a Author) any {
	if a.Login == "" {
		return nil
	}
	self := g.URL + apiRoot + "/users/" + a.Login
	user := object{"login": a.Login, "id": len(a.Login), "node_id": "U_" + a.Login, "type": "User", "site_admin": false, "url": self, "html_url": g.URL + "/" + a.Login}
	for _, name := range []string{"avatar", "followers", "following", "gists", "starred", "subscriptions", "organizations", "repos", "events", "received_events"} {
		user[name+"_url"] = self + "/" + name
	}
	return user
}

func (t *text) object(g *GitHub, self, page string) object {
	return object{
		"id": t.id, "node_id": "N_" + decimal(t.id), "url": self, "html_url": page, "body": orNull(t.body), "user": g.user(t.author),
		"author_association": t.author.Association, "created_at": t.created, "updated_at": t.updated, "performed_via_github_app": nil,
		"reactions": object{"url": self + "/reactions", "total_count": 0, "+1": 0, "-1": 0, "laugh": 0, "hooray": 0, "confused": 0, "heart": 0, "rocket": 0, "eyes": 0},
	}
}

func (i *Issue) object() object {
	o := i.text.object(i.repo.g, i.api(), i.page())
	labels := []object{}
	for _, name := range i.labels {
		labels = append(labels, object{"name": name})
	}
	o["number"], o["title"], o["state"], o["state_reason"], o["locked"] = i.Number, i.title, i.state(), orNull(i.reason), i.locked
	o["closed_at"], o["repository_url"], o["labels"], o["comments"], o["milestone"] = orNull(i.closed), i.repo.api(), labels, len(i.comments), nil
	for _, name := range []string{"comments", "events", "labels", "timeline"} {
		o[name+"_url"] = i.api() + "/" + name
	}
	if i.milestone != "" {
		o["milestone"] = object{"title": i.milestone, "state": "closed"}
	}
	if i.pull {
		o["pull_request"] = object{"html_url": i.page(), "merged_at": orNull(i.merged)}
	}
	return o
}

func (i *Issue) json() json.RawMessage {
	if i.rendered == nil {
		i.rendered = encode(i.object())
	}
	return i.rendered
}

func (c *Comment) json() json.RawMessage {
	if c.rendered == nil {
		i := c.issue
		o := c.object(i.repo.g, i.repo.api()+"/issues/comments/"+decimal(c.id), i.page()+"#issuecomment-"+decimal(c.id))
		o["issue_url"] = i.api()
		c.rendered = encode(o)
	}
	return c.rendered
}

func parseTime(text string) time.Time {
	t, _ := time.Parse(time.RFC3339, text) // zero stands for no limit
	return t
}
