package parse_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/dejapanic/dejapanic/parse"
)

func ExampleRead() {
	report, err := parse.Read(strings.NewReader(`
web-1  | orchard v1.4.2 starting
web-1  | panic: assignment to entry in nil map
web-1  |
web-1  | goroutine 1 [running]:
web-1  | example.org/orchard/press.(*Ledger).Add(...)
db-1   | checkpoint complete
web-1  |     /src/press/ledger.go:18
web-1  | main.main()
web-1  |     /src/main.go:9 +0x2c
`))
	if err != nil {
		log.Fatal(err)
	}
	for _, crash := range report.Crashes {
		fmt.Println(crash.Kind, "in", crash.Version+":", crash.Message)
		if i := crash.Site(nil); i >= 0 {
			fmt.Println(crash.Frames[i].Name(), "at line", crash.Frames[i].Line)
		}
	}
	// Output:
	// panic in v1.4.2: assignment to entry in nil map
	// press.(*Ledger).Add at line 18
}
