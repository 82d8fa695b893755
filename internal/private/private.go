// Package private lets this module's packages reach what others must not depend on.
package private

// Key is an argument that only this module can name.
type Key struct{ _ struct{} }
