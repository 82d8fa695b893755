package kept

import (
	"testing"

	"github.com/dejapanic/dejapanic/parse"
)

func TestOnlyAMadeUpNameOfPackageMainIsMended(t *testing.T) {
	for _, c := range []struct {
		frame parse.Frame
		want  string
	}{
		{parse.Frame{Func: "orders.cart", File: "/src/cmd/orders/main.go"}, "main.cart"},
		{parse.Frame{Func: "example.org/shop/cmd/orders.file_main", File: "example.org/shop/cmd/orders/main.go"}, "main.file_main"},
		{parse.Frame{Func: "orders.cart", File: "/src/orders/main.go", Args: []uint64{1}}, "orders.cart"},
		{parse.Frame{Func: "orders.cart", File: "/src/orders/cart.go"}, "orders.cart"},
		{parse.Frame{Func: "example.org/lib/run.Do", File: "example.org/lib@v1.2.0/run/main.go"}, "example.org/lib/run.Do"},
	} {
		if got := mended(&parse.Crash{Frames: []parse.Frame{c.frame}}).Frames[0].Func; got != c.want {
			t.Errorf("%s in %s became %s, want %s", c.frame.Func, c.frame.File, got, c.want)
		}
	}
}

func TestOnlyADependencysVersionIsDropped(t *testing.T) {
	closure := parse.Frame{Func: "main.main.Recover.func1", File: "example.org/web@v4.15.1/recover.go", Home: "example.org/web"}
	for kept, want := range map[string]string{"v4.15.1": "", "v1.0.0": "v1.0.0"} {
		if got := mended(&parse.Crash{Version: kept, Frames: []parse.Frame{closure}}).Version; got != want {
			t.Errorf("%s became %q, want %q", kept, got, want)
		}
	}
}
