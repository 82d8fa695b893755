package pages

import (
	"context"
	"time"

	"github.com/dustin/go-humanize"
)

type pageTimeKey struct{}

// withPageTime lets every template of a page know when the page was made.
func withPageTime(ctx context.Context, now time.Time) context.Context {
	return context.WithValue(ctx, pageTimeKey{}, now)
}

func pageTime(ctx context.Context) time.Time {
	now, _ := ctx.Value(pageTimeKey{}).(time.Time)
	return now
}

// relativeTime words a time like "3 hours ago".
func relativeTime(ctx context.Context, t time.Time) string {
	return humanize.RelTime(t, pageTime(ctx), "ago", "from now")
}
