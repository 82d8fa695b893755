// Command orders is a service with two bugs. Its telemetry is set up by the usual variables alone.
package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/getsentry/sentry-go"
	sentryhttp "github.com/getsentry/sentry-go/http"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploghttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	otellog "go.opentelemetry.io/otel/log"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

type customer struct{ name string }

var customers = map[string]*customer{"ann": {"Ann"}}

func (c *customer) greeting() string { return "Hello, " + c.name }

// greet panics for a customer that it does not know.
func greet(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintln(w, customers[r.FormValue("customer")].greeting())
}

// restock ends the process, and no SDK can see it.
func restock(http.ResponseWriter, *http.Request) {
	stock := map[int]int{}
	for range 4 {
		go func() {
			for shelf := 0; ; shelf++ {
				stock[shelf%64]++
			}
		}()
	}
}

// traced leaves a panic to the span, which records it when it ends.
func traced(tracer trace.Tracer, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, span := tracer.Start(r.Context(), r.URL.Path)
		defer span.End(trace.WithStackTrace(true))
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

func logged(logger otellog.Logger, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			if value := recover(); value != nil {
				var record otellog.Record
				record.SetSeverity(otellog.SeverityError)
				record.SetBody(attribute.StringValue("the request failed"))
				record.AddAttributes(attribute.String("exception.message", fmt.Sprint(value)), attribute.String("exception.stacktrace", string(debug.Stack())))
				logger.Emit(r.Context(), record)
				panic(value)
			}
		}()
		next.ServeHTTP(w, r)
	})
}

func main() {
	log.Println("starting orders v1.4.0")
	check(sentry.Init(sentry.ClientOptions{Tags: map[string]string{"team": "checkout"}}))
	spans, err := otlptracehttp.New(context.Background())
	check(err)
	records, err := otlploghttp.New(context.Background())
	check(err)
	tracer := sdktrace.NewTracerProvider(sdktrace.WithBatcher(spans)).Tracer("orders")
	logger := sdklog.NewLoggerProvider(sdklog.WithProcessor(sdklog.NewBatchProcessor(records))).Logger("orders")
	reported := sentryhttp.New(sentryhttp.Options{Repanic: true}).Handle

	// Each way alone, and then all around one handler. net/http logs whatever reaches it.
	handler := http.HandlerFunc(greet)
	http.Handle("/plain", handler)
	http.Handle("/sentry", reported(handler))
	http.Handle("/traces", traced(tracer, handler))
	http.Handle("/logs", logged(logger, handler))
	http.Handle("/all", reported(traced(tracer, logged(logger, handler))))
	http.HandleFunc("/restock", restock)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	fmt.Println(listener.Addr())
	check((&http.Server{ReadHeaderTimeout: time.Minute}).Serve(listener))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
