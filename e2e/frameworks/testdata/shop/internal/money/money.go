// Package money is the library that the services share.
package money

import "strings"

// Cents returns what follows an amount's dot.
//
//go:noinline
func Cents(amount string) string {
	parts := strings.Split(amount, ".")
	return parts[1]
}
