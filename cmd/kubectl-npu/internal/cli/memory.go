package cli

import "runtime/debug"

// SaveMemory makes the process collect garbage sooner. Most of what a plan allocates is a page of a list that it has done with.
func SaveMemory() { debug.SetGCPercent(35) }

// saveTime undoes SaveMemory, which costs half as much CPU time again, for a command that is run often.
func saveTime() { debug.SetGCPercent(100) }
