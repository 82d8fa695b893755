package source

import (
	"testing"

	"github.com/dejapanic/dejapanic/parse"
)

func TestALineThatCannotMeetANilFitsWorse(t *testing.T) {
	o := parseOutline(object{data: []byte("package cart\n\nfunc Label(o *Order) string {\n\ttext := o.Buyer.Name\n\treturn text\n}\n")})
	for line, want := range map[int]grade{4: exact, 5: likely} {
		crash := &parse.Crash{
			Message: "runtime error: invalid memory address or nil pointer dereference",
			Frames:  []parse.Frame{{Func: "example.org/shop/cart.Label", File: "/src/cart/cart.go", Line: line}},
		}
		if got := o.grade(cluesOf(crash, []string{"example.org/shop"})[0]); got != want {
			t.Errorf("line %d has the grade %d, want %d", line, got, want)
		}
	}
}
