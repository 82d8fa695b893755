package ingest_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/dejapanic/dejapanic/ingest"
	"github.com/dejapanic/dejapanic/store"
)

func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	db, err := store.Open(ctx, filepath.Join(dir, "crashes.db"))
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	project, err := db.EnsureProject(ctx, "acme/shop")
	if err != nil {
		log.Fatal(err)
	}

	reading, err := ingest.Read(strings.NewReader(`panic: no account for ann@example.com

goroutine 1 [running]:
main.main()
	/home/ann/shop/main.go:9 +0x17
`))
	if err != nil {
		log.Fatal(err)
	}
	ingester := ingest.New(db, ingest.Options{})
	for _, version := range []string{"v1.0.0", "v1.1.0"} {
		report, err := ingester.Submit(ctx, project, ingest.Submission{Reading: reading, Version: version, Trusted: true})
		if err != nil {
			log.Fatal(err)
		}
		crash := report.Crashes[0]
		fmt.Println(crash.Verdict, crash.Answer.Cluster.Versions, crash.Message, crash.Site.File)
	}
	// Output:
	// new [v1.0.0] no account for REDACTED /home/REDACTED/shop/main.go
	// known [v1.0.0 v1.1.0] no account for REDACTED /home/REDACTED/shop/main.go
}
