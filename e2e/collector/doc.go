// Package collector runs the manual's recipe in the real OpenTelemetry Collector.
package collector
