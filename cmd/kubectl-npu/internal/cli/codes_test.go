package cli

// The exit codes as the manual gives them.
const (
	exitOK           = 0
	exitFailed       = 1
	exitUsage        = 2
	exitNoAccess     = 3
	exitNotInstalled = 4
	exitInterrupted  = 130
)
