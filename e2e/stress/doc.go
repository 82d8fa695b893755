// Package stress is the load and fault program. Its benchmarks run with make
// bench. Its faults, which kill and flood the built binary on loopback, run
// with make faults, on Linux.
package stress
