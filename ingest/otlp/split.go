package otlp

import (
	"bufio"
	"bytes"
	"io"

	"github.com/klauspost/compress/snappy"
	"google.golang.org/protobuf/encoding/protowire"
)

// partSize is about the size of the requests that a large one is split into.
const partSize = 128 << 10

// A request lists resources, a resource its scopes, and a scope its records.
// At the two inner levels, field 1 says whose they are and field 2 is the list.
const (
	resourcesField = 1
	ownerField     = 1
	listField      = 2
)

// SplitLogs reads an ExportLogsServiceRequest in protobuf, and calls each with smaller requests that have
// the same records in the same order. A dump has a record for each line, and takes ten times its size once decoded.
func SplitLogs(body io.Reader, each func(request []byte) error) error {
	s := splitter{fieldReader: fieldReader{in: bufio.NewReader(body)}, each: each}
	err := s.readFields(-1, func(number protowire.Number, size int64) error {
		if number != resourcesField {
			return s.skip(size)
		}
		return s.readResource(size)
	})
	if err != nil {
		return err
	}
	return s.flush()
}

type splitter struct {
	fieldReader
	each func([]byte) error
	// request is the next one for each.
	request []byte
	parts   int
}

// A run is some records of one scope, compressed. They wait for their resource, which the Collector writes below them.
type run struct {
	scope   *[]byte
	records []byte
}

func (s *splitter) readResource(size int64) error {
	if size <= partSize {
		if err := s.copyField(&s.request, resourcesField, size); err != nil || len(s.request) < partSize {
			return err
		}
		return s.flush()
	}
	var (
		resource, records []byte
		runs              []run
	)
	err := s.readList(size, &resource, func(size int64) error {
		scope := new([]byte)
		endRun := func() {
			runs, records = append(runs, run{scope, bytes.Clone(snappy.Encode(nil, records))}), records[:0]
		}
		defer endRun()
		s.parts++
		if s.parts > maxParts {
			return ErrTooManyParts
		}
		return s.readList(size, scope, func(size int64) error {
			if len(records) >= partSize {
				endRun()
			}
			return s.copyField(&records, listField, size)
		})
	})
	if err != nil {
		return err
	}
	return s.sendRuns(resource, runs)
}

// readList reads a resource's or a scope's message: its owner, and each item of its list.
func (s *splitter) readList(size int64, owner *[]byte, readItem func(size int64) error) error {
	return s.readFields(size, func(number protowire.Number, size int64) error {
		switch number {
		case listField:
			return readItem(size)
		case ownerField:
			return s.copyField(owner, ownerField, size)
		}
		return s.skip(size)
	})
}

func (s *splitter) sendRuns(resource []byte, runs []run) error {
	var scopes []byte
	for i, r := range runs {
		records, err := snappy.Decode(nil, r.records)
		if err != nil {
			return err
		}
		scopes = appendField(scopes, listField, *r.scope, records)
		if len(scopes) >= partSize || i == len(runs)-1 {
			s.request, scopes = appendField(s.request, resourcesField, resource, scopes), scopes[:0]
			if err := s.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *splitter) flush() error {
	s.parts += countMessages(s.request, 0)
	if s.parts > maxParts {
		return ErrTooManyParts
	}
	request := s.request
	s.request = s.request[:0]
	return s.each(request)
}

func appendField(to []byte, number protowire.Number, owner, list []byte) []byte {
	return append(append(appendHead(to, number, len(owner)+len(list)), owner...), list...)
}
