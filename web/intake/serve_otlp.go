package intake

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/dejapanic/dejapanic/ingest/join"
	"github.com/dejapanic/dejapanic/ingest/otlp"
	"github.com/dejapanic/dejapanic/internal/problem"
	"github.com/dejapanic/dejapanic/web/refusal"
	"github.com/dejapanic/dejapanic/web/upload"
)

// OTLPPath is the endpoint that an exporter is given. It adds /v1/logs or /v1/traces itself.
const OTLPPath = "/otlp"

// sentryOTLPPath is where Sentry's SDKs point their OTLP exporters, with the key of their DSN.
const sentryOTLPPath = "/api/{project:[0-9]+}/integration/otlp"

// A batchReader reads a request's body. buffer is empty, and has room for a small one.
type batchReader func(body io.Reader, buffer *bytes.Buffer, encoding otlp.Encoding) (otlp.Batch, error)

// wholeLogs is the size up to which a request is decoded at once.
const wholeLogs = 256 << 10

func (s *Service) readLogs(body io.Reader, buffer *bytes.Buffer, encoding otlp.Encoding) (otlp.Batch, error) {
	var reader otlp.LogReader
	read := func(request []byte) error {
		defer s.takeProcessor()()
		logs, err := otlp.DecodeLogs(request, encoding)
		if err == nil {
			reader.Read(logs)
		}
		return err
	}
	start := body
	if encoding == otlp.Protobuf {
		start = io.LimitReader(body, wholeLogs)
	}
	_, err := buffer.ReadFrom(start)
	switch {
	case err != nil:
	case encoding == otlp.Protobuf && buffer.Len() == wholeLogs:
		if err = otlp.SplitLogs(io.MultiReader(buffer, body), read); errors.Is(err, otlp.ErrMalformed) {
			_, tooLarge := io.Copy(io.Discard, body) // which is the first thing to say
			err = cmp.Or(tooLarge, err)
		}
	default:
		err = read(buffer.Bytes())
	}
	return reader.Batch(), err
}

func (s *Service) readTraces(body io.Reader, buffer *bytes.Buffer, encoding otlp.Encoding) (otlp.Batch, error) {
	if _, err := buffer.ReadFrom(body); err != nil {
		return otlp.Batch{}, err
	}
	defer s.takeProcessor()()
	traces, err := otlp.DecodeTraces(buffer.Bytes(), encoding)
	if err != nil {
		return otlp.Batch{}, err
	}
	return otlp.ReadTraces(traces), nil
}

func (s *Service) takeProcessor() (release func()) {
	s.decoding <- struct{}{}
	return func() { <-s.decoding }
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
	projectID, err := s.authoriseExporter(w, r)
	if err != nil {
		return err
	}
	if encoding != otlp.Protobuf && encoding != otlp.JSON {
		return problem.New(http.StatusUnsupportedMediaType, "Content-Type must be %s or %s: this is OTLP over HTTP, not gRPC", otlp.Protobuf, otlp.JSON)
	}
	body, places, err := s.config.Uploads.OpenDecoded(w, r, true)
	if err != nil {
		return err
	}
	defer places.Close()
	defer body.Close()
	batch, err := read(body, upload.Buffer(r), encoding)
	switch {
	case errors.Is(err, otlp.ErrTooManyParts):
		return problem.New(http.StatusRequestEntityTooLarge, "%s", err)
	case errors.Is(err, otlp.ErrMalformed):
		return problem.Invalid("%s", err)
	case err != nil:
		return err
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

func (s *Service) authoriseExporter(w http.ResponseWriter, r *http.Request) (projectID int64, err error) {
	if chi.URLParam(r, "project") != "" {
		key, err := requestKey(r)
		if err != nil {
			return 0, err
		}
		return s.authoriseKey(w, r, key)
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return 0, problem.New(http.StatusUnauthorized, "this needs a project's token, in the header Authorization: Bearer TOKEN")
	}
	return s.authorise(w, r, strings.TrimSpace(token))
}
