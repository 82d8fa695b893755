package archive

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// These bound the warnings of an archive of thousands of files.
const (
	maxReasons = 10
	maxNamed   = 20
	maxPath    = 200
)

// A skip is the files that were left out for one reason.
type skip struct {
	reason string
	named  []string
	count  int
}

func (o *Opener) skip(path, reason string) {
	if len(o.skipped) >= maxReasons {
		reason = "it could not be read"
	}
	i := slices.IndexFunc(o.skipped, func(s skip) bool { return s.reason == reason })
	if i < 0 {
		i = len(o.skipped)
		o.skipped = append(o.skipped, skip{reason: reason})
	}
	s := &o.skipped[i]
	s.count++
	if len(s.named) < maxNamed {
		s.named = append(s.named, strconv.Quote(path[max(0, len(path)-maxPath):]))
	}
}

// Warnings names the files that were skipped, and says why.
func (o *Opener) Warnings() (warnings []string) {
	for _, s := range o.skipped {
		names := strings.Join(s.named, ", ")
		if more := s.count - len(s.named); more > 0 {
			names += fmt.Sprintf(" and %d more", more)
		}
		warnings = append(warnings, fmt.Sprintf("Skipped, since %s: %s.", s.reason, names))
	}
	return warnings
}
