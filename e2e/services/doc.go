// Package services runs a small service under the real sentry-go, the real OpenTelemetry exporters and run --follow.
// It is a module of its own, so that users do not inherit those clients.
package services
