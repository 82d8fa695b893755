package intake

import (
	"errors"
	"mime"
	"net/http"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/dejapanic/dejapanic/ingest/join"
	"github.com/dejapanic/dejapanic/ingest/otlp"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/web/refusal"
)

// OTLPPath is the endpoint that an exporter is given. It adds /v1/logs or /v1/traces itself.
const OTLPPath = "/otlp"

type batchReader func([]byte, otlp.Encoding) (otlp.Batch, error)

func readLogs(body []byte, encoding otlp.Encoding) (otlp.Batch, error) {
	logs, err := otlp.DecodeLogs(body, encoding)
	if err != nil {
		return otlp.Batch{}, err
	}
	return otlp.ReadLogs(logs), nil
}

func readTraces(body []byte, encoding otlp.Encoding) (otlp.Batch, error) {
	traces, err := otlp.DecodeTraces(body, encoding)
	if err != nil {
		return otlp.Batch{}, err
	}
	return otlp.ReadTraces(traces), nil
}

func (s *Service) serveOTLP(read batchReader) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
		encoding := otlp.Encoding(mediaType)
		err := s.takeBatch(w, r, encoding, read)
		marshal := protojson.Marshal
		if encoding != otlp.JSON {
			encoding, marshal = otlp.Protobuf, proto.Marshal
		}
		w.Header().Set("Content-Type", string(encoding))
		// Success is a message with no fields set, and so is an empty Status.
		answer := &status.Status{}
		if err != nil {
			e := refusal.Of(r, err)
			refusal.SetHeaders(w, e)
			w.WriteHeader(e.Status)
			answer.Message = strings.ToValidUTF8(e.Detail, "")
		}
		text, _ := marshal(answer) // only invalid UTF-8 could fail
		_, _ = w.Write(text)       // a failed write means that the client has gone
	}
}

func (s *Service) takeBatch(w http.ResponseWriter, r *http.Request, encoding otlp.Encoding, read batchReader) error {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return problem.New(http.StatusUnauthorized, "this needs a project's token, in the header Authorization: Bearer TOKEN")
	}
	projectID, err := s.authorise(w, r, strings.TrimSpace(token))
	if err != nil {
		return err
	}
	if encoding != otlp.Protobuf && encoding != otlp.JSON {
		return problem.New(http.StatusUnsupportedMediaType, "Content-Type must be %s or %s: this is OTLP over HTTP, not gRPC", otlp.Protobuf, otlp.JSON)
	}
	body, places, err := s.config.Uploads.ReadWhole(w, r, true)
	if err != nil {
		return err
	}
	defer places.Close()
	batch, err := s.decode(read, body, encoding)
	switch {
	case errors.Is(err, otlp.ErrTooManyParts):
		return problem.New(http.StatusRequestEntityTooLarge, "%s", err)
	case err != nil:
		return problem.New(http.StatusBadRequest, "%s", err)
	}
	// If either fails, the exporter sends all again, and keys keep that from counting twice.
	if err = s.joiner.Add(r.Context(), projectID, batch.Fragments); errors.Is(err, join.ErrFull) {
		return &problem.Error{Status: http.StatusTooManyRequests, Detail: err.Error(), RetryAfter: 2 * time.Second}
	}
	if err == nil {
		err = s.submit(r.Context(), projectID, batch.Crashes)
	}
	if err == nil {
		s.drop(projectID, "otlp", Stackless, batch.Stackless)
	}
	return err
}

func (s *Service) decode(read batchReader, body []byte, encoding otlp.Encoding) (otlp.Batch, error) {
	s.decoding <- struct{}{}
	defer func() { <-s.decoding }()
	return read(body, encoding)
}
