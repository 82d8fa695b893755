package follow

import (
	"path"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/dejapanic/dejapanic/cmd/dejapanic/internal/spool"
)

func (o *Options) sender(refused bool) spool.Sender {
	return spool.Sender{Identity: o.Identity, Server: o.Server.Address(), Project: o.Project, Refused: refused}
}

// adoptStranded takes over the crashes that this same follower spooled while its project's name was mistyped.
// It only names any others, since they may be another project's and must not be shown in this one.
func (f *Follower) adoptStranded() {
	for _, other := range f.spool.Stranded(f.opts.sender(false)) {
		if !other.Ours || !looksMistyped(other.Project, f.opts.Project) {
			f.opts.Say("warning: crashes that the server refuses for %s wait in %s: %d. If they are %s's, move its files to %s",
				other.Project, other.Folder, other.Crashes, f.opts.Project, f.spool.Folder())
		} else if err := f.spool.Adopt(other); err != nil {
			f.notices.add(spoolTrouble, 1, err)
		} else {
			f.opts.Say("crashes that the server refused for %s now go to %s: %d", other.Project, f.opts.Project, other.Crashes)
		}
	}
}

func looksMistyped(wrong, right string) bool {
	const maxSlips = 3
	wrong, right = strings.ToLower(wrong), strings.ToLower(right)
	return path.Base(wrong) == path.Base(right) || levenshtein.ComputeDistance(wrong, right) <= maxSlips
}
