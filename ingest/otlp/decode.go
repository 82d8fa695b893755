// Package otlp reads the crashes in OpenTelemetry's logs and traces. It is pure.
package otlp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"google.golang.org/protobuf/encoding/protowire"
)

// Encoding is a request's media type, which its answer has too.
type Encoding string

// The encodings of OTLP over HTTP.
const (
	Protobuf Encoding = "application/x-protobuf"
	JSON     Encoding = "application/json"
)

// Two bytes can be a record that takes a hundred in memory, and the JSON decoder nests
// without limit. So the shape of a body past smallBody is checked before it is decoded.
const (
	smallBody = 1 << 20
	maxParts  = 1_000_000
	// maxDepth is past the protobuf decoder's own limit of 100 levels of values.
	maxDepth = 400
)

// ErrTooManyParts refuses a request that would take too much memory to decode.
var ErrTooManyParts = errors.New("the request has more than a million records, attributes and values: send smaller batches")

// ErrMalformed refuses a body that cannot be decoded.
var ErrMalformed = errors.New("the body is not an OTLP request in the encoding that Content-Type names")

// DecodeLogs decodes an ExportLogsServiceRequest.
func DecodeLogs(body []byte, encoding Encoding) (plog.Logs, error) {
	if encoding == JSON {
		return decode(body, checkJSON, new(plog.JSONUnmarshaler).UnmarshalLogs)
	}
	return decode(body, checkProtobuf, new(plog.ProtoUnmarshaler).UnmarshalLogs)
}

// DecodeTraces decodes an ExportTraceServiceRequest.
func DecodeTraces(body []byte, encoding Encoding) (ptrace.Traces, error) {
	if encoding == JSON {
		return decode(body, checkJSON, new(ptrace.JSONUnmarshaler).UnmarshalTraces)
	}
	return decode(body, checkProtobuf, new(ptrace.ProtoUnmarshaler).UnmarshalTraces)
}

func decode[T any](body []byte, check func([]byte) error, unmarshal func([]byte) (T, error)) (decoded T, err error) {
	if len(body) > smallBody {
		if err := check(body); err != nil {
			return decoded, err
		}
	}
	if decoded, err = unmarshal(body); err != nil {
		err = fmt.Errorf("%w: %.200w", ErrMalformed, err)
	}
	return decoded, err
}

func checkJSON(body []byte) error {
	if bytes.Count(body, []byte{'{'})+bytes.Count(body, []byte("null")) > maxParts {
		return ErrTooManyParts
	}
	if !json.Valid(body) {
		return fmt.Errorf("%w: it is not valid JSON, or is nested too deeply", ErrMalformed)
	}
	return nil
}

func checkProtobuf(body []byte) error {
	if countMessages(body, 0) > maxParts {
		return ErrTooManyParts
	}
	return nil
}

// countMessages counts the fields that read as messages, at any depth. A rare string does too.
func countMessages(message []byte, depth int) (count int) {
	for len(message) > 0 && depth < maxDepth {
		number, kind, n := protowire.ConsumeTag(message)
		if n < 0 {
			return count
		}
		size := protowire.ConsumeFieldValue(number, kind, message[n:])
		if size < 0 {
			return count
		}
		if kind == protowire.BytesType {
			field, _ := protowire.ConsumeBytes(message[n:])
			count += countMessages(field, depth+1)
		}
		message = message[n+size:]
	}
	return count + 1
}
