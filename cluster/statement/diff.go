package statement

// A match is the index of one element in each of two sequences.
type match struct{ a, b int }

// common returns a longest common subsequence. The sequences are at most a few
// hundred long.
func common(a, b []Hash) []match {
	width := len(b) + 1
	longest := make([]int, (len(a)+1)*width)
	for i := len(a) - 1; i >= 0; i-- {
		for k := len(b) - 1; k >= 0; k-- {
			at := i*width + k
			if a[i] == b[k] {
				longest[at] = longest[at+width+1] + 1
			} else {
				longest[at] = max(longest[at+1], longest[at+width])
			}
		}
	}
	var matches []match
	for i, k := 0, 0; i < len(a) && k < len(b); {
		switch at := i*width + k; {
		case a[i] == b[k]:
			matches = append(matches, match{i, k})
			i, k = i+1, k+1
		case longest[at+width] >= longest[at+1]:
			i++
		default:
			k++
		}
	}
	return matches
}

// similarity is the share of two sequences that they have in common.
func similarity(a, b []Hash) float64 {
	return 2 * float64(len(common(a, b))) / float64(max(len(a)+len(b), 1))
}

// A change is a run of lines that was replaced by another.
type change struct {
	// lineForLine says that the runs are of one length.
	lineForLine bool
}

// changeAt reports whether q stands where p stood: both lie in one change and,
// if that is line for line, at the same line of it.
func changeAt(p, q Place) (c change, ok bool) {
	start, end := match{-1, -1}, match{len(p.Lines), len(q.Lines)}
	for _, at := range common(p.Lines, q.Lines) {
		if at.a < p.At && at.b < q.At {
			start = at
			continue
		}
		if at.a <= p.At || at.b <= q.At { // one of the lines is unchanged, or an unchanged line lies between them
			return c, false
		}
		end = at
		break
	}
	c.lineForLine = end.a-start.a == end.b-start.b
	return c, !c.lineForLine || p.At-start.a == q.At-start.b
}
