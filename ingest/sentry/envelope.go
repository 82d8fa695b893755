// Package sentry reads the crashes in Sentry's envelopes. It is pure.
package sentry

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/segmentio/encoding/json"
)

// MaxEventBytes is Sentry's own limit on an event.
const MaxEventBytes = 1 << 20

// maxItems is far more than an SDK sends: one event, and its attachments.
const maxItems = 1000

// ErrTooLarge refuses an envelope that is past a limit.
var ErrTooLarge = errors.New("the envelope is too large")

// Header is an envelope's first line.
type Header struct {
	EventID string `json:"event_id"`
	DSN     string `json:"dsn"`
}

// Item is one part of an envelope, such as an event or an attachment.
type Item struct {
	Type    string
	Payload []byte
}

// Wrap puts an event in an envelope.
func Wrap(event []byte) []byte {
	return fmt.Appendf(nil, "{}\n{\"type\":\"event\",\"length\":%d}\n%s", len(event), event)
}

// ReadHeader returns an envelope's header and the bytes of its items.
func ReadHeader(envelope []byte) (header Header, items []byte, err error) {
	line, items, _ := bytes.Cut(envelope, []byte{'\n'})
	if err := decodeObject(line, &header); err != nil {
		return header, nil, fmt.Errorf("the envelope's first line is not its header: %w", err)
	}
	return header, items, nil
}

// ReadItems cuts what follows an envelope's header into its items.
func ReadItems(rest []byte) (items []Item, err error) {
	for len(bytes.TrimLeft(rest, "\r\n")) > 0 {
		if len(items) == maxItems {
			return nil, fmt.Errorf("%w: it has more than %d items", ErrTooLarge, maxItems)
		}
		var item Item
		if item, rest, err = readItem(rest); err != nil {
			return nil, fmt.Errorf("item %d: %w", len(items)+1, err)
		}
		if item.Type == "event" && slices.ContainsFunc(items, func(other Item) bool { return other.Type == item.Type }) {
			return nil, errors.New("an envelope may hold only one event")
		}
		items = append(items, item)
	}
	return items, nil
}

func readItem(text []byte) (item Item, rest []byte, err error) {
	var header struct {
		Type   string `json:"type"`
		Length *int   `json:"length"`
	}
	line, rest, _ := bytes.Cut(text, []byte{'\n'})
	if err := decodeObject(line, &header); err != nil {
		return item, nil, fmt.Errorf("its header is not valid: %w", err)
	}
	switch length := header.Length; {
	case header.Type == "":
		return item, nil, errors.New("its header has no type")
	case length == nil:
		item.Payload, rest, _ = bytes.Cut(rest, []byte{'\n'})
	case *length < 0 || *length > len(rest):
		return item, nil, fmt.Errorf("its length is %d, and %d bytes follow", *length, len(rest))
	case *length < len(rest) && rest[*length] != '\n':
		return item, nil, errors.New("no newline follows where its length ends")
	default:
		item.Payload, rest = rest[:*length], rest[min(*length+1, len(rest)):]
	}
	item.Type = header.Type
	return item, rest, nil
}

// decodeObject has a limit of size, which also bounds how deep the decoder's stack can grow.
func decodeObject(text []byte, into any) error {
	if len(text) > MaxEventBytes {
		return fmt.Errorf("%w: an event or a header may take 1 MiB", ErrTooLarge)
	}
	if !bytes.HasPrefix(bytes.TrimSpace(text), []byte{'{'}) {
		return errors.New("it is not a JSON object")
	}
	if json.Unmarshal(text, into) != nil {
		// The decoder's own words quote the text, which may hold a secret.
		return errors.New("it is not valid JSON, or a field has the wrong type")
	}
	return nil
}
