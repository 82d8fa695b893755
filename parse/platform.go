package parse

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/dejapanic/dejapanic/parse/internal/traceline"
)

var (
	systems       = setOf("linux darwin windows freebsd openbsd netbsd dragonfly solaris illumos aix android ios plan9")
	architectures = setOf("amd64 arm64 arm 386 ppc64le ppc64 s390x riscv64 loong64 mips64 wasm")
	// firstRegisters gives the architecture for a register that starts a dump of them.
	firstRegisters = map[string]string{"rax": "amd64", "eax": "386", "trap": "arm"}
	// rootVersion matches the release in a GOROOT such as /opt/go/1.23.4/x64 or /usr/lib/go-1.19.
	rootVersion = regexp.MustCompile(`(?:go|golang|toolset|versions)[/@-]?(1\.\d\d?(?:\.\d+|rc\d+)?)(?:[/._-]|$)`)
)

// readSignal takes the signal and the fault's address from the lines above a stack.
func (d *draft) readSignal(lines []string) {
	if d.Kind == KindSignal || d.Kind == KindDump {
		d.Signal = signalName(d.Message)
	}
	for _, s := range lines {
		_, name, bracketed := strings.Cut(s, "[signal ")
		if bracketed {
			name = strings.TrimSpace(clip(name, 16))
			d.Signal = strings.Clone(name[:len(name)-len(strings.TrimLeft(name, versionAlphabet))])
		}
		if _, rest, ok := strings.Cut(s, " addr=0x"); ok && (bracketed || strings.Contains(s, "PC=0x")) {
			rest = clip(rest, 16)
			d.FaultAddress = "0x" + rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789abcdef"))]
		}
	}
}

// readPlatform takes the Go version and the system from the paths of the
// standard library, from the registers below a stack, or else from the log.
func (d *draft) readPlatform(below []string) {
	rootSeen := false
	for _, g := range d.Goroutines[:min(len(d.Goroutines), 32)] {
		for _, f := range g.Frames {
			if len(f.File) > 2 && f.File[1] == ':' {
				d.OS = "windows"
			}
			if !f.Standard() {
				continue
			}
			if root, _, ok := strings.Cut(f.File, "/src/"); ok && !rootSeen {
				rootSeen = true
				d.readRoot(root)
			}
			d.readFileName(path.Base(f.File))
		}
	}
	for _, s := range below[:min(len(below), 4)] {
		if register, value, _ := strings.Cut(payload(s, d.prefix), " "); strings.HasPrefix(traceline.Trim(value), "0x") {
			d.Arch = cmp.Or(d.Arch, firstRegisters[register])
		}
	}
	d.GoVersion = cmp.Or(d.GoVersion, d.versions.goVersion)
	d.OS, d.Arch = cmp.Or(d.OS, d.versions.os), cmp.Or(d.Arch, d.versions.arch)
}

// readRoot takes the Go version from a GOROOT. It takes no system, since that would be the build machine's.
func (d *draft) readRoot(root string) {
	if !strings.Contains(root, "1.") {
		return
	}
	if match := rootVersion.FindStringSubmatch(root); match != nil {
		d.GoVersion = "go" + match[1]
	}
}

// readFileName reads build constraints, as in sys_linux_amd64.s.
func (d *draft) readFileName(name string) {
	_, constraints, _ := strings.Cut(strings.TrimSuffix(name, path.Ext(name)), "_")
	for word := range strings.SplitSeq(constraints, "_") {
		if systems[word] {
			d.OS = word
		} else if architectures[word] {
			d.Arch = word
		}
	}
}
