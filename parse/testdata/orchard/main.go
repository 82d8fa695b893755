// Orchard fails in the way that its argument names. The tests find each
// failure's site by the comment on its line.
package main

import (
	"log"
	"os"

	"example.org/orchard/press"
)

func main() {
	log.Print("orchard v1.4.2 starting")
	press.Failures[os.Args[1]]()
}
