package follow

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"math"
	"net/url"
	"time"
)

// A fileNote is what the next follower must know of a file that this one has read. Its JSON encoding is a stored format.
type fileNote struct {
	// Run tells the file from others that have had its path, even with equal text.
	Run string `json:"run"`
	// Start is a hash of the file's first StartBytes bytes.
	Start      string `json:"start"`
	StartBytes int    `json:"start_bytes"`
	// Size and Modified are as they were at the last look.
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
	// Builds says which build wrote each stretch of the file, in order.
	Builds []stretch `json:"builds"`
}

// A stretch is a file's text from an offset on. Its Build is a query, which is empty if the build is not known.
type stretch struct {
	From  int64  `json:"from"`
	Build string `json:"build"`
}

// maxStretches is how many restarts with a new build are remembered of one file.
const maxStretches = 64

func newFileNote(build string) *fileNote {
	return &fileNote{Run: rand.Text(), Builds: []stretch{{Build: build}}}
}

func (n *fileNote) setStart(start []byte) { n.Start, n.StartBytes = hashOf(start), len(start) }

func (n *fileNote) setInfo(info fs.FileInfo) { n.Size, n.Modified = info.Size(), info.ModTime() }

func hashOf(text []byte) string { return fmt.Sprintf("%x", digestOf(string(text))) }

// startsAs reports whether a file with that start may be the noted one.
func (n *fileNote) startsAs(start []byte) bool {
	return len(start) >= n.StartBytes && hashOf(start[:n.StartBytes]) == n.Start
}

// continuesIn reports whether a file is the noted one, perhaps with more text. One that was written again with the same text is not.
func (n *fileNote) continuesIn(start []byte, info fs.FileInfo) bool {
	return n.startsAs(start) && (info.Size() > n.Size || info.Size() == n.Size && info.ModTime().Equal(n.Modified))
}

// resume goes on with a file that now has some size, under the build that this follower was given.
// If that is a new build, the text that was written while no follower ran may be either's.
func (n *fileNote) resume(size int64, build url.Values) {
	if n.hasBuild(build) {
		return
	}
	n.Builds = append(n.Builds, stretch{From: n.Size}, stretch{From: size, Build: build.Encode()})
	n.Builds = n.Builds[max(0, len(n.Builds)-maxStretches):]
}

// hasBuild reports whether the file's last stretch is a build's.
func (n *fileNote) hasBuild(build url.Values) bool {
	last, _ := n.buildAt(math.MaxInt64)
	query, _ := url.ParseQuery(last) // a damaged one is no build
	return buildName(query) == buildName(build)
}

// buildAt returns the build that wrote the text at an offset, and how many bytes more it wrote.
func (n *fileNote) buildAt(offset int64) (build string, length int64) {
	for _, s := range n.Builds {
		if s.From > offset {
			return build, s.From - offset
		}
		build = s.Build
	}
	return build, math.MaxInt64
}

func buildName(build url.Values) string { return build.Get("version") + " " + build.Get("commit") }
