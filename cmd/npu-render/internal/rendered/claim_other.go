//go:build !unix

package rendered

// claim does nothing: Windows cannot lock a directory.
func (directory) claim() (release func(), err error) { return func() {}, nil }
