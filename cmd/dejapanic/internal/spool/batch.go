package spool

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzip"
)

// A batch should hold about this many crashes or bytes of text at most. A first crash may have to wait for one.
const (
	BatchCrashes = 256
	BatchText    = 1 << 20
)

const (
	extension  = ".jsonl.gz"
	unfinished = ".tmp"
	// diskBlock is what the smallest file takes.
	diskBlock = 4 << 10
)

// A batch is crashes as gzipped lines of JSON. Its name is RANK-TIME-RANDOM-CRASHES-BYTES,
// so that a listing alone gives the queue's order and size.
type batch struct {
	name           string
	crashes, bytes int
	first          bool
	data           []byte // nil if it is in a file
}

var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func pack(crashes []Crash) *batch {
	var packed bytes.Buffer
	z := compressors.Get().(*gzip.Writer)
	defer compressors.Put(z)
	z.Reset(&packed)
	lines := json.NewEncoder(z)
	for _, c := range crashes {
		_ = lines.Encode(c) // strings into a buffer cannot fail
	}
	_ = z.Close()
	b, rank := &batch{crashes: Count(crashes), bytes: packed.Len(), first: crashes[0].First, data: packed.Bytes()}, 1
	if b.first {
		rank = 0
	}
	b.name = fmt.Sprintf("%d-%019d-%.8s-%d-%d%s", rank, time.Now().UnixNano(), rand.Text(), b.crashes, b.bytes, extension)
	return b
}

func parseBatchName(name string) (*batch, bool) {
	stem, ours := strings.CutSuffix(name, extension)
	fields := strings.Split(stem, "-")
	if !ours || len(fields) != 5 {
		return nil, false
	}
	crashes, err1 := strconv.Atoi(fields[3])
	size, err2 := strconv.Atoi(fields[4])
	return &batch{name: name, crashes: crashes, bytes: (size + diskBlock - 1) / diskBlock * diskBlock}, err1 == nil && err2 == nil
}

// unpack reads the batch's file, or else its memory.
func (b *batch) unpack(file io.Reader) (crashes []Crash, err error) {
	if file == nil {
		file = bytes.NewReader(b.data)
	}
	z, err := gzip.NewReader(file)
	left := b.crashes
	for lines := json.NewDecoder(z); err == nil && left > 0; {
		var c Crash
		err = lines.Decode(&c)
		if err == nil {
			crashes, left = append(crashes, c), left-1-c.Repeats
		}
	}
	if err != nil {
		err = fmt.Errorf("%s is damaged, and %d of its crashes are lost: %w", b.name, left, err)
	}
	return crashes, err
}

// write gives the file its name only once it is whole.
func (b *batch) write(folder string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil { // a cleaner of caches may have been here
		return err
	}
	file, err := os.CreateTemp(folder, "*"+unfinished)
	if err != nil {
		return err
	}
	_, err = file.Write(b.data)
	err = cmp.Or(err, file.Sync(), file.Close())
	if err == nil {
		err = os.Rename(file.Name(), filepath.Join(folder, b.name))
	}
	if err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return nil
}

// fits reports whether there is room for the batch. Repeats may not use the last quarter.
func (b *batch) fits(beside []*batch, limit int) bool {
	if !b.first {
		limit -= limit / 4
	}
	return bytesIn(beside)+b.bytes <= limit
}

func bytesIn(batches []*batch) (total int) {
	for _, b := range batches {
		total += b.bytes
	}
	return total
}

func crashesIn(batches []*batch) (total int) {
	for _, b := range batches {
		total += b.crashes
	}
	return total
}
