package otlp

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"google.golang.org/protobuf/encoding/protowire"
)

// A fieldReader reads protobuf's fields from a stream.
type fieldReader struct {
	in     *bufio.Reader
	offset int64
}

// readFields calls read for each length-delimited field of a message, and skips the others.
// A size below zero means that the message ends with the input.
func (s *fieldReader) readFields(size int64, read func(number protowire.Number, size int64) error) error {
	end := s.offset + size
	for size < 0 || s.offset < end {
		if _, err := s.in.Peek(1); size < 0 && errors.Is(err, io.EOF) {
			return nil
		}
		head, err := s.in.Peek(2 * binary.MaxVarintLen64)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		number, kind, n := protowire.ConsumeTag(head)
		if n < 0 {
			return errCut
		}
		length, m := uint64(0), 0
		if kind == protowire.BytesType {
			length, m = protowire.ConsumeVarint(head[n:])
		} else {
			m = protowire.ConsumeFieldValue(number, kind, head[n:])
		}
		if m < 0 || length > 1<<31 {
			return errCut
		}
		if err = s.skip(int64(n + m)); err == nil && kind == protowire.BytesType {
			err = read(number, int64(length))
		}
		if err != nil {
			return err
		}
	}
	if s.offset > end {
		return errCut
	}
	return nil
}

var errCut = fmt.Errorf("%w: a field is damaged or cut short", ErrMalformed)

// copyField appends the field whose head has just been read.
func (s *fieldReader) copyField(to *[]byte, number protowire.Number, size int64) error {
	*to = appendHead(*to, number, int(size))
	if small, err := s.in.Peek(int(size)); err == nil {
		*to = append(*to, small...)
		return s.skip(size)
	}
	// The buffer grows with what arrives, not with the size that is claimed.
	buffer := bytes.NewBuffer(*to)
	n, err := io.CopyN(buffer, s.in, size)
	*to = buffer.Bytes()
	return s.advance(n, err)
}

func (s *fieldReader) skip(size int64) error {
	n, err := s.in.Discard(int(size))
	return s.advance(int64(n), err)
}

func (s *fieldReader) advance(n int64, err error) error {
	s.offset += n
	if errors.Is(err, io.EOF) {
		return errCut
	}
	return err
}

func appendHead(to []byte, number protowire.Number, size int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(to, number, protowire.BytesType), uint64(size))
}
