package node

import "strings"

// Approval is the value of AnnotationApprovedDriver: "25.5.0", or "25.5.0 reboot=BOOT".
type Approval struct {
	// Version is the driver that the node may be upgraded to.
	Version string
	// RebootFrom is the id of the one boot that npu-setup may end, if that driver's install asks for it.
	// Give it only to a node whose Report says CanReboot: an older npu-setup sees no approval in such a value.
	RebootFrom string
}

const rebootSeparator = " reboot="

// ParseApproval reads the annotation's value. An empty one approves nothing.
func ParseApproval(text string) Approval {
	version, boot, _ := strings.Cut(text, rebootSeparator)
	return Approval{Version: version, RebootFrom: boot}
}

// String is the annotation's value.
func (a Approval) String() string {
	if a.RebootFrom == "" {
		return a.Version
	}
	return a.Version + rebootSeparator + a.RebootFrom
}
