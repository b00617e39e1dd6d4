package component

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/cmdline"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/transform"
)

// logVolume is the name of the log directory's volume in every base.
const logVolume = "log"

// logLevels is in the order of MindCluster's numbers, which start at -1.
var logLevels = []string{"debug", "info", "warning", "error", "critical"}

// logSetting is a field of logRotate, with its flag in MindCluster's programs and
// in ours, and the variable that a commandSpec can use.
type logSetting struct {
	field, vendorFlag, ourFlag, variable string
}

var (
	logLevel    = logSetting{"logRotate.logLevel", "logLevel", "log-level", "NPU_OPERATOR_LOG_LEVEL"}
	logFile     = logSetting{"logRotate.logFile", "logFile", "log-file", "NPU_OPERATOR_LOG_FILE"}
	logBackups  = logSetting{"logRotate.rotate", "maxBackups", "log-max-backups", "NPU_OPERATOR_ROTATE"}
	logAge      = logSetting{"logRotate.maxAge", "maxAge", "log-max-age", "NPU_OPERATOR_MAX_AGE"}
	logCompress = logSetting{"logRotate.compress", "isCompress", "", "NPU_OPERATOR_COMPRESS"}
	logSettings = []logSetting{logLevel, logFile, logBackups, logAge, logCompress}
)

func (b *build) logFlag(s logSetting) string {
	if b.program == nil {
		return s.ourFlag
	}
	if _, defined := b.program.At(b.release).Find(s.vendorFlag); !defined {
		return ""
	}
	return s.vendorFlag
}

// logFlags turns logRotate into flags.
func (b *build) logFlags() {
	log := b.settings.log
	if log == nil {
		return
	}
	file := b.baseFlag(b.logFlag(logFile))
	if log.LogFile != "" {
		file = path.Clean(log.LogFile)
	}
	b.logValues = map[logSetting]string{
		logLevel:    strconv.Itoa(slices.Index(logLevels, log.LogLevel) - 1),
		logFile:     file,
		logBackups:  strconv.Itoa(int(*log.Rotate)),
		logAge:      strconv.Itoa(int(*log.MaxAge)),
		logCompress: strconv.FormatBool(*log.Compress),
	}
	for _, s := range logSettings {
		value := b.logValues[s]
		if s == logLevel && b.program == nil {
			value = log.LogLevel
		}
		if name := b.logFlag(s); name != "" {
			b.flagFor(s.field, name, value)
		}
	}
	if *log.Compress && b.logFlag(logCompress) == "" {
		b.found.Put(finding.New(finding.InvalidValue, b.at(logCompress.field), "only the trainer can compress its logs").WithFix("Remove the field."))
	}
}

// baseFlag returns the value that the base gives a flag.
func (b *build) baseFlag(name string) string {
	for _, arg := range b.Main.Args {
		if value, ok := strings.CutPrefix(strings.TrimLeft(arg, "-"), name+"="); ok {
			return value
		}
	}
	return ""
}

// logVariables declares the variables through which a commandSpec can follow logRotate.
func (b *build) logVariables() {
	if b.logValues == nil {
		return
	}
	for _, s := range logSettings {
		transform.SetEnv(b.Main, transform.Text(s.variable, b.logValues[s]))
	}
	// The kubelet pastes $(NAME) into the script before the shell reads it.
	script, _ := cmdline.Script(b.Main)
	if file := b.logValues[logFile]; strings.Contains(script, "$("+logFile.variable+")") && strings.ContainsAny(file, " \"'`$\\;&|<>()*?[]{}#~!") {
		b.found.Put(finding.New(finding.InvalidValue, b.at(logFile.field), "%q would be pasted into commandSpec's script, and read as shell syntax", file).
			WithFix(`Write "$%s" in the script, in double quotes and without parentheses.`, logFile.variable))
	}
}

// mountLogDirectory makes the log file's directory writable. The program changes the
// mode of that directory, so it is always the component's own on the host, never
// the host's directory of the same path.
func (b *build) mountLogDirectory() {
	directory, flag := b.logDirectory()
	if !path.IsAbs(directory) {
		return
	}
	needed := []string{"/usr/local/bin", "/usr/lib", "/bin", "/lib", "/etc", "/var/run", "/run"}
	if mount := b.MountOf(directory); mount != nil {
		foreign := b.isHostsOwn(mount)
		if !mount.ReadOnly && !foreign {
			return
		}
		if foreign {
			needed = append(needed, mount.MountPath)
		}
	}
	if slices.ContainsFunc(needed, func(needed string) bool { return transform.Within(needed, directory) }) {
		b.found.Put(finding.New(finding.InvalidValue, b.flagAt(flag), "mounting a log directory at %s would hide files that the program needs", directory).
			WithFix("Give the log a directory of its own."))
	}
	b.Mounts(corev1.VolumeMount{Name: logVolume, MountPath: directory})
}

// logDirectory returns where the final command line puts the log, and the flag that says so.
func (b *build) logDirectory() (directory, flag string) {
	if b.program != nil && b.program.Volcano {
		return b.klogDirectory()
	}
	file, _ := b.line.Value(logFile.vendorFlag)
	return path.Dir(cmp.Or(file, b.logValues[logFile])), b.logFlag(logFile)
}

// klogDirectory is logDirectory for Volcano, which exits if it cannot make its log file.
func (b *build) klogDirectory() (directory, flag string) {
	directory, _ = b.line.Value("log-dir")
	flag = "log-dir"
	if file, _ := b.line.Value("log-file"); file != "" {
		directory, flag = path.Dir(file), "log-file"
	}
	if b.line.Is("logtostderr", "false") {
		return path.Clean(cmp.Or(directory, "/tmp")), flag
	}
	if directory != "" && b.line.Is("logtostderr", "true") {
		b.found.Put(finding.New(finding.NoEffect, b.flagAt(flag), "%s has no effect while logtostderr is true", flag).WithFix("Set logtostderr to false as well."))
	}
	return "", flag
}

// isHostsOwn reports whether a vendor's program has a mount, not by the user's wish,
// of a directory that the host uses for something else, such as /tmp.
func (b *build) isHostsOwn(mount *corev1.VolumeMount) bool {
	return b.program != nil && mount.Name != logVolume && !hasVolume(b.settings.VolumeSpec.Volumes, mount.Name) &&
		slices.ContainsFunc(b.Pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name && v.HostPath != nil })
}
