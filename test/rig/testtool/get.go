package testtool

import (
	"context"
	"fmt"
	"io"
	"net/http"
)

// Get fetches a page. Any status but 200 is an error.
func Get(ctx context.Context, client *http.Client, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	reply, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = reply.Body.Close() }()
	page, err := io.ReadAll(reply.Body)
	if reply.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s answers %s: %s", url, reply.Status, page)
	}
	return string(page), err
}
