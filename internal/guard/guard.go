// Package guard keeps a panic in one request or job from ending the process.
// A goroutine that we start does its work through it, since net/http and River only guard their own.
package guard

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
)

// ErrPanic is what a caller sees of a panic. Its value and stack are only logged, since an error may be shown to anyone.
var ErrPanic = errors.New("an internal error stopped this: the log has its panic")

// Value calls do, and turns a panic into [ErrPanic].
func Value[T any](do func() (T, error)) (value T, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			slog.Error("recovered from a panic", "error", fmt.Sprint(fault), "stack", string(debug.Stack()))
			err = ErrPanic
		}
	}()
	return do()
}

// Err is [Value] for a function that returns only an error.
func Err(do func() error) error {
	_, err := Value(func() (struct{}, error) { return struct{}{}, do() })
	return err
}

// Do is [Value] for a function that returns nothing. It reports whether do returned.
func Do(do func()) (ok bool) {
	return Err(func() error { do(); return nil }) == nil
}
