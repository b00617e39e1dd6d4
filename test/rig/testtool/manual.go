package testtool

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// ManualPages returns the paths of the README and of every page under docs.
func ManualPages(tb testing.TB) []string {
	tb.Helper()
	pages := []string{Root(tb, "README.md")}
	for _, pattern := range []string{"*.md", "*/*.md"} {
		pages = append(pages, Value(filepath.Glob(Root(tb, "docs", pattern)))(tb)...)
	}
	return pages
}

// Blocks returns the code blocks of a page that are marked with language. There must be one.
// Commands that cannot run in a test are marked "shell", and not "sh".
func Blocks(tb testing.TB, page, language string) []string {
	tb.Helper()
	found := BlocksIn(ReadFile(tb, Root(tb, page)), language)
	if len(found) == 0 {
		tb.Fatalf("%s has no %s block", page, language)
	}
	return found
}

// BlocksIn is Blocks for a text, which may have none.
func BlocksIn(markdown, language string) (found []string) {
	for _, b := range codeBlocks(markdown) {
		if b.language == language {
			found = append(found, b.text)
		}
	}
	return found
}

type codeBlock struct {
	language, text string
	// afterProse is false if the block directly follows the one before it.
	afterProse bool
}

var fence = regexp.MustCompile("(?m)^ *```")

func codeBlocks(markdown string) (blocks []codeBlock) {
	parts := fence.Split(markdown, -1) // Prose and code alternate.
	for i := 1; i < len(parts); i += 2 {
		language, text, _ := strings.Cut(parts[i], "\n")
		blocks = append(blocks, codeBlock{language, text, strings.TrimSpace(parts[i-1]) != ""})
	}
	return blocks
}
