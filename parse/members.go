package parse

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
)

// In a Report's Text, the goroutines that have no text of their own are listed below their
// stack, each with the minutes that it has waited, if any: "...goroutines 34 35:95 36...".
const (
	membersWords   = "...goroutines "
	membersPerLine = 20
)

func writeMembers(out *strings.Builder, members []Member) {
	for line := range slices.Chunk(members, membersPerLine) {
		out.WriteString(membersWords)
		for i, m := range line {
			if i > 0 {
				out.WriteByte(' ')
			}
			out.WriteString(strconv.Itoa(m.ID))
			if m.Wait > 0 {
				out.WriteString(":" + strconv.Itoa(int(m.Wait/time.Minute)))
			}
		}
		out.WriteString("...\n")
	}
}

// readMembers adds the goroutines of such a line to the open stack.
func (r *reader) readMembers(s string) {
	for word := range strings.FieldsSeq(strings.TrimSuffix(s[len(membersWords):], "...")) {
		if id, rest, ok := traceline.Number(word); ok && r.reserveMember() {
			minutes, _, _ := traceline.Number(strings.TrimPrefix(rest, ":"))
			r.stack.listed = append(r.stack.listed, Member{ID: id, Wait: waitOf(minutes)})
		}
	}
}

// reserveMember reports whether the report has room for the number of one more goroutine.
func (r *reader) reserveMember() bool {
	if r.members == maxMembers {
		r.warn(limitMembers)
		return false
	}
	r.members++
	return true
}

// allMembers returns the goroutines of a bucket whose numbers are known: its first, and then the others in order.
func (b *bucket) allMembers() []Member {
	members := slices.Concat(b.Members, b.listed)
	if len(members) > 1 {
		slices.SortFunc(members[1:], func(a, b Member) int { return cmp.Or(cmp.Compare(a.ID, b.ID), cmp.Compare(a.Wait, b.Wait)) })
	}
	return members
}

// putFirst makes the bucket's ID and the first of its members the same goroutine.
func (b *bucket) putFirst() {
	if i := slices.IndexFunc(b.Members, func(m Member) bool { return m.ID == b.ID }); i > 0 {
		first := b.Members[i]
		copy(b.Members[1:i+1], b.Members[:i])
		b.Members[0] = first
	} else if i < 0 && len(b.Members) > 0 {
		b.ID = b.Members[0].ID
	}
}
