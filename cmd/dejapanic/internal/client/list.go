package client

import (
	"context"
	"net/http"
	"strconv"

	"github.com/dejapanic/dejapanic/web/api/wire"
)

const pageSize = 1000

// Each visits the items of a list, page after page, up to limit unless that is
// 0. It reports whether it left any out.
func Each[T any](ctx context.Context, c *Client, r Request, limit int, visit func(T) error) (more bool, err error) {
	r.Method = http.MethodGet
	for seen := 0; ; {
		size := pageSize
		if limit > 0 {
			size = min(size, limit-seen)
		}
		r.Query.Set("limit", strconv.Itoa(size))
		var page wire.List[T]
		if err := c.Call(ctx, r, &page); err != nil {
			return false, err
		}
		for _, item := range page.Items {
			if err := visit(item); err != nil {
				return false, err
			}
		}
		seen += len(page.Items)
		if page.Next == "" || limit > 0 && seen >= limit {
			return page.Next != "", nil
		}
		r.Query.Set("cursor", string(page.Next))
	}
}
