// Command chatty formats and prints 200 MB of log lines.
package main

import (
	"bufio"
	"fmt"
	"os"
	"time"
)

func main() {
	out := bufio.NewWriterSize(os.Stdout, 64<<10)
	defer out.Flush()
	for written, i := 0, 0; written < 200e6; i++ {
		n, _ := fmt.Fprintf(out, "%s INFO request %d served path=/books/%d status=200 took=%v\n",
			time.Now().Format(time.RFC3339Nano), i, i%977, time.Duration(i)*time.Microsecond)
		written += n
	}
}
