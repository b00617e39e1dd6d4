package testtool

import (
	"path/filepath"
	"testing"
)

// ManualPages returns the paths of the README and of every page under docs.
func ManualPages(t testing.TB) []string {
	t.Helper()
	pages := []string{Root(t, "README.md")}
	for _, pattern := range []string{"*.md", "*/*.md"} {
		found, err := filepath.Glob(Root(t, "docs", pattern))
		if err != nil {
			t.Fatal(err)
		}
		pages = append(pages, found...)
	}
	return pages
}
