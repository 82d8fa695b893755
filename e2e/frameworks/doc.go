// Package frameworks takes real services on echo, gin, chi, fiber and gRPC through a bug, its fix and its return.
//
// The services are in testdata/shop. Each takes "library", "cart" or "coupon", serves that one request
// to itself, and panics under its framework's own recovery.
package frameworks
