package smi

import (
	"fmt"
	"os"
	"slices"
	"strings"
)

// savedFile is one of the files in which the driver keeps commands for the next boot.
type savedFile struct {
	path, key, section string
	byDefault          bool
	// name is what npu-smi calls the setting, and risk what it warns of before it switches it on.
	name, risk string
}

var (
	savedSlices = savedFile{"/etc/vnpu.cfg", "vnpu_config_recover", "vnpu-config", true, "VNPU", ""}
	savedShares = savedFile{
		"/etc/device_share.cfg", "device-share-recover", "device-share-config", false,
		"Device-share", "Device share config recover will be allowed when opening device share enable",
	}
)

func enabled(on bool) string {
	if on {
		return "Enable"
	}
	return "Disable"
}

func (f savedFile) firstLine(on bool) string { return f.key + ":" + strings.ToLower(enabled(on)) }

func (f savedFile) read(h Host) (on bool, saved []string) {
	text, _ := os.ReadFile(h.path(f.path))
	lines := strings.Split(string(text), "\n")
	on = f.byDefault != slices.Contains(lines, f.firstLine(!f.byDefault))
	return on, slices.DeleteFunc(lines, func(line string) bool { return !strings.Contains(line, "npu-smi ") })
}

func (f savedFile) write(h Host, on bool, saved []string) error {
	lines := slices.Concat([]string{f.firstLine(on), "[" + f.section + " start]"}, saved, []string{"[" + f.section + " end]\n"})
	return h.write(f.path, strings.Join(lines, "\n"))
}

// save replaces the lines that start with a key. It does nothing while the setting is off.
func (f savedFile) save(h Host, key string, lines ...string) error {
	on, saved := f.read(h)
	if !on {
		return nil
	}
	return f.write(h, on, append(slices.DeleteFunc(saved, func(line string) bool { return strings.HasPrefix(line, key) }), lines...))
}

func (f savedFile) show(c *call) int {
	on, _ := f.read(c.Host)
	return c.field(f.name+" config recover mode", enabled(on))
}

// set switches the saving. Switching it on does not save earlier commands, and switching it off drops those that are saved.
func (f savedFile) set(c *call) int {
	on := c.enable == 1
	if asks := on && f.risk != ""; asks && !c.confirmed(f.risk) {
		return exitAborted
	}
	_, saved := f.read(c.Host)
	if !on {
		saved = nil
	}
	return c.done(fmt.Sprintf("The %s config recover mode %s is set successfully.", f.name, enabled(on)), f.write(c.Host, on, saved))
}
