package testlog

import (
	"bytes"
	"cmp"
	"encoding/xml"
)

const maxJUnit = 16 << 20

func isJUnit(start []byte) bool {
	start = bytes.TrimSpace(start[:min(len(start), 1<<10)])
	return hasPrefix(start, "<") && bytes.Contains(start, []byte("<testsuite"))
}

func (l *Log) keepJUnit(piece []byte) {
	room := maxJUnit - l.junit.Len()
	l.junit.Write(piece[:min(len(piece), room)])
	l.junitCut = l.junitCut || len(piece) > room
}

// A testCase is JUnit's element of that name. The body of its failure is what go test printed.
type testCase struct {
	Package string  `xml:"classname,attr"`
	Name    string  `xml:"name,attr"`
	Failure *string `xml:"failure"`
	Error   *string `xml:"error"`
	Skipped *string `xml:"skipped"`
}

// readJUnit reads as far as the XML is well formed.
func (l *Log) readJUnit() {
	decoder, suite := xml.NewDecoder(l.junit), ""
	for {
		token, err := decoder.Token()
		if err != nil {
			return
		}
		start, _ := token.(xml.StartElement)
		var c testCase
		switch start.Name.Local {
		case "testsuite":
			for _, attribute := range start.Attr {
				if attribute.Name.Local == "name" {
					suite = attribute.Value
				}
			}
		case "testcase":
			if decoder.DecodeElement(&c, &start) == nil && c.Skipped == nil {
				l.readCase(cmp.Or(suite, c.Package), c)
			}
		}
	}
}

func (l *Log) readCase(pkg string, c testCase) {
	if len(pkg) > maxName || len(c.Name) > maxName {
		return
	}
	r, name := l.runOf(nil), []byte(c.Name)
	if c.Name == "TestMain" || hasPrefix(name, "[") { // what converters call a package that failed by itself
		name = nil
	}
	if text := cmp.Or(c.Failure, c.Error); text == nil {
		l.pass(r, name)
	} else {
		l.print(r, name, []byte(*text), false)
		l.fail(r, name).build = name == nil && bytes.Contains([]byte(c.Name+*text), []byte(" failed]"))
	}
	l.endRun("", pkg, false)
}
