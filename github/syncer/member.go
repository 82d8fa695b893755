package syncer

import (
	"context"
	"net/url"
	"time"

	"github.com/dejapanic/dejapanic/github/rest"
)

const membershipLife = 10 * time.Minute

// revealMember marks a post as a member's if its author may write to the repository.
// To most tokens, an organisation's private member shows as CONTRIBUTOR or NONE.
func (r *run) revealMember(ctx context.Context, p *rest.Post) error {
	mayHide := !p.Trusted() && p.User.Login != "" && r.sync.Repo.Owner.Type != "User"
	// It costs a request for each author, so years of issues spend it only on those who have commits.
	worthAsking := r.oneOff == nil && (r.sync.Imported || p.Association == "CONTRIBUTOR")
	if !mayHide || !worthAsking || r.github.Anonymous {
		return nil
	}
	key := [2]string{r.sync.Repo.Name, p.User.Login}
	member, known := r.syncer.members.Get(key)
	if !known {
		var has struct{ Permission string }
		_, err := r.github.Get(ctx, "repos/"+key[0]+"/collaborators/"+url.PathEscape(key[1])+"/permission", "", &has)
		if err != nil && !rest.Absent(err) {
			return r.putOffPart("Whether "+p.User.Login+" is a member", err)
		}
		member = has.Permission == "admin" || has.Permission == "write" // anyone has "read" on a public repository
		r.syncer.members.Add(key, member)
	}
	if member {
		p.Association = "MEMBER"
	}
	return nil
}
