package vendorrig

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Part is a chip of a server, or a slice of one.
type Part struct {
	Server string
	Chip   int
	// Template is empty unless it is a slice.
	Template string
}

// PartOf says what the device with a number, as in /dev/davinci0, is now.
func (s *Server) PartOf(device int) Part {
	for _, slice := range s.Slices() {
		if slice.ID == device {
			return Part{s.Name, slice.Chip, slice.Template}
		}
	}
	return Part{Server: s.Name, Chip: device}
}

// How the vendor's programs name what they have chosen.
var (
	// staticSlice is as in "Ascend310P-4c.3cpu-100-0", where 100 is the device.
	staticSlice = regexp.MustCompile(`^Ascend\w+-\d+c[^-]*-(\d+)-\d+$`)
	// chipOrShare is as in "Ascend910-3" and "Ascend310P-3-1", and under dynamic slices "3" and "3-vir02".
	chipOrShare = regexp.MustCompile(`^(?:Ascend\w+-)?(\d+)(?:-\d+|-(vir\w+))?$`)
)

// ChosenFor lists the distinct parts that were chosen for a container: by Volcano for its whole pod, or else by the kubelet.
func (s *Server) ChosenFor(c *Container) (parts []Part) {
	given := s.manager.grantOf(c.Pod)
	for name := range strings.SplitSeq(cmp.Or(given.scheduled, strings.Join(given.containers[c.Spec.Name].ids, ",")), ",") {
		if part, isOne := s.partNamed(name); isOne && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return parts
}

func (s *Server) partNamed(name string) (Part, bool) {
	if match := staticSlice.FindStringSubmatch(name); match != nil {
		device, err := strconv.Atoi(match[1])
		return s.PartOf(device), err == nil
	}
	if match := chipOrShare.FindStringSubmatch(name); match != nil {
		chip, err := strconv.Atoi(match[1])
		return Part{s.Name, chip, match[2]}, err == nil
	}
	return Part{}, false
}
