package press

// static int crush(int *p) { return *p; }
import "C"

func init() { Failures["cgo"] = func() { C.crush(nil) } }
