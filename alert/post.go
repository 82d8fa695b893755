package alert

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/dejapanic/dejapanic/store"
)

const sendTimeout = 10 * time.Second

// A redirect would lead somewhere that the administrator did not choose.
var client = http.Client{Timeout: sendTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// posting returns the way to send for a service that takes JSON.
func posting(bodyOf func(*message) any) func(context.Context, *Service, *store.Destination, *message) error {
	return func(ctx context.Context, _ *Service, d *store.Destination, m *message) error {
		body, err := encode(bodyOf(m), d.Kind == Webhook)
		if err != nil {
			return err
		}
		return post(ctx, d, body)
	}
}

// encode writes "<" in six bytes only for the signed webhook, whose receivers may rely on that. Teams has no room for it.
func encode(body any, escapeHTML bool) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(escapeHTML)
	err := encoder.Encode(body)
	return bytes.TrimSpace(text.Bytes()), err
}

func post(ctx context.Context, d *store.Destination, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, d.URL, bytes.NewReader(body))
	if err != nil {
		return errors.New("the webhook's address is not valid")
	}
	request.Header.Set("Content-Type", "application/json")
	if d.Kind == Webhook {
		mac := hmac.New(sha256.New, []byte(d.Secret))
		mac.Write(body)
		request.Header.Set("X-Dejapanic-Signature-256", "sha256="+hex.EncodeToString(mac.Sum(nil)))
	}
	response, err := client.Do(request)
	if err != nil {
		return fmt.Errorf("the webhook could not be reached: %w", errors.Unwrap(err)) // without the URL, which is a secret
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status/100 == 2:
		return nil
	case status >= 500, status == http.StatusRequestTimeout, status == http.StatusTooManyRequests:
		return fmt.Errorf("the webhook answered %d", status)
	}
	// Slack names the cause in a word, such as channel_is_archived.
	cause, _ := io.ReadAll(io.LimitReader(response.Body, 100))
	if bytes.HasPrefix(bytes.TrimSpace(cause), []byte("<")) { // the start of a page says nothing
		cause = nil
	}
	return refusal(strings.TrimSpace(fmt.Sprintf("the webhook answered %d %s", response.StatusCode, bytes.Join(bytes.Fields(cause), []byte(" ")))))
}
