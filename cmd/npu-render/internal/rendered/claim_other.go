//go:build !unix

package rendered

// claim keeps nobody out: Windows cannot lock a directory.
func (directory) claim() (release func(), err error) { return func() {}, nil }
