package testtool

import (
	"os"
	"path/filepath"
	"regexp"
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

// Blocks returns the code blocks of a page that are marked with language.
// Commands that cannot run in a test are marked "shell", and not "sh".
func Blocks(t testing.TB, page, language string) []string {
	t.Helper()
	text, err := os.ReadFile(Root(t, page))
	if err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, match := range regexp.MustCompile("(?ms)^ *```"+language+"\n(.*?)^ *```$").FindAllStringSubmatch(string(text), -1) {
		found = append(found, match[1])
	}
	if len(found) == 0 {
		t.Fatalf("%s has no %s block", page, language)
	}
	return found
}
