package build

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/cmdline"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/internal/ascend"
)

// logVolume is the name of the log directory's volume in every base.
const logVolume = "log"

// logSetting is a field of logRotate, with its flag in MindCluster's programs and
// in ours, and the variable that a commandSpec can use.
type logSetting struct {
	field, vendorFlag, ourFlag, variable string
}

var (
	logLevel    = logSetting{"logRotate.logLevel", "logLevel", "log-level", ascend.LogLevelVariable}
	logFile     = logSetting{"logRotate.logFile", "logFile", "log-file", ascend.LogFileVariable}
	logBackups  = logSetting{"logRotate.rotate", "maxBackups", "log-max-backups", ascend.LogRotateVariable}
	logAge      = logSetting{"logRotate.maxAge", "maxAge", "log-max-age", ascend.LogMaxAgeVariable}
	logCompress = logSetting{"logRotate.compress", "isCompress", "", ascend.LogCompressVariable}
	logSettings = []logSetting{logLevel, logFile, logBackups, logAge, logCompress}
)

// logValues is logRotate as MindCluster's flags spell it; nil for a section without it.
type logValues map[logSetting]string

// flagIn returns the setting's flag in a dialect, or "" if the program has none.
func (s logSetting) flagIn(dialect Dialect, mindCluster release.Version) string {
	if dialect.isOurs() {
		return s.ourFlag
	}
	if !dialect.isListed() {
		return ""
	}
	if _, defined := dialect.program.At(mindCluster).Find(s.vendorFlag); !defined {
		return ""
	}
	return s.vendorFlag
}

// setLogFlags turns logRotate into flags.
func setLogFlags(draft *Draft, dialect Dialect, in Input, found *finding.Collector) logValues {
	log, mindCluster := in.Settings.Log, in.Versions.MindCluster
	if log == nil {
		return nil
	}
	file := draft.FlagValue(logFile.flagIn(dialect, mindCluster))
	if log.LogFile != "" {
		file = path.Clean(log.LogFile)
	}
	values := logValues{
		logLevel:    ascend.LogLevelNumber(log.LogLevel),
		logFile:     file,
		logBackups:  strconv.Itoa(int(*log.Rotate)),
		logAge:      strconv.Itoa(int(*log.MaxAge)),
		logCompress: strconv.FormatBool(*log.Compress),
	}
	for _, s := range logSettings {
		value := values[s]
		if s == logLevel && dialect.isOurs() {
			value = log.LogLevel
		}
		if name := s.flagIn(dialect, mindCluster); name != "" {
			draft.SetFlagFor(s.field, name, value)
		}
	}
	if *log.Compress && logCompress.flagIn(dialect, mindCluster) == "" {
		found.Put(finding.New(finding.InvalidValue, in.At(logCompress.field), "only the trainer and the infer operator can compress their logs").
			WithFix("Remove the field."))
	}
	return values
}

// shellSyntax holds the characters that a shell does not take as part of a plain word.
const shellSyntax = " \"'`$\\;&|<>()*?[]{}#~!"

// setLogVariables declares the variables through which a commandSpec can follow logRotate.
func setLogVariables(main *corev1.Container, values logValues, in Input, found *finding.Collector) {
	if values == nil {
		return
	}
	for _, s := range logSettings {
		transform.SetEnv(main, transform.Text(s.variable, values[s]))
	}
	// The kubelet pastes $(NAME) into the script before the shell reads it.
	script, _ := cmdline.Script(main)
	if file := values[logFile]; strings.Contains(script, "$("+logFile.variable+")") && strings.ContainsAny(file, shellSyntax) {
		found.Put(finding.New(finding.InvalidValue, in.At(logFile.field),
			"%q would be pasted into commandSpec's script, and read as shell syntax", file).
			WithFix(`Write "$%s" in the script, in double quotes and without parentheses.`, logFile.variable))
	}
}

// mentionsLogVariable reports whether text names the variable of a field of logRotate.
func mentionsLogVariable(text, field string) bool {
	return slices.ContainsFunc(logSettings, func(s logSetting) bool { return s.field == field && strings.Contains(text, s.variable) })
}

// mountLogDirectory makes the log file's directory writable. The program changes the
// mode of that directory, so it is always the component's own on the host, never
// the host's directory of the same path.
func mountLogDirectory(w *transform.Workload, line CommandLine, values logValues, in Input, found *finding.Collector) {
	file, _ := line.Value(logFile.vendorFlag)
	directory, flag := path.Dir(cmp.Or(file, values[logFile])), logFile.flagIn(line.dialect, in.Versions.MindCluster)
	if line.dialect.isVolcano() {
		directory, flag = klogDirectory(line, found)
	}
	if !path.IsAbs(directory) {
		return
	}
	needed := []string{"/usr/local/bin", "/usr/lib", "/bin", "/lib", "/etc", "/var/run", "/run"}
	if mount := w.MountOf(directory); mount != nil {
		// A vendor's program may mount a directory that the host uses for something else, such as /tmp.
		fromBase := mount.Name != logVolume && !hasVolume(in.Settings.VolumeSpec.Volumes, mount.Name)
		if !line.dialect.isOurs() && fromBase && w.Volume(mount.Name).HostPath != nil {
			needed = append(needed, mount.MountPath)
		} else if !mount.ReadOnly {
			return
		}
	}
	if slices.ContainsFunc(needed, func(needed string) bool { return transform.Within(needed, directory) }) {
		found.Put(finding.New(finding.InvalidValue, line.At(flag),
			"mounting a log directory at %s would hide files that the program needs", directory).
			WithFix("Give the log a directory of its own."))
	}
	w.Mounts(corev1.VolumeMount{Name: logVolume, MountPath: directory})
}

// klogDirectory returns where Volcano puts its log, if anywhere, and the flag that says so.
// Volcano exits if it cannot make the file.
func klogDirectory(line CommandLine, found *finding.Collector) (directory, flag string) {
	directory, _ = line.Value("log-dir")
	flag = "log-dir"
	if file, _ := line.Value("log-file"); file != "" {
		directory, flag = path.Dir(file), "log-file"
	}
	if line.Is("logtostderr", "false") {
		return path.Clean(cmp.Or(directory, "/tmp")), flag
	}
	if directory != "" && line.Is("logtostderr", "true") {
		found.Put(finding.New(finding.NoEffect, line.At(flag), "%s has no effect while logtostderr is true", flag).
			WithFix("Set logtostderr to false as well."))
	}
	return "", flag
}
