package export

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
)

// dedicated is a field of a section that a flag or a variable comes from.
type dedicated struct {
	field string
	// convert gives the field's value, or "" if it has none for this one. Without it the two are the same.
	convert func(string) string
}

var (
	logLevel = dedicated{"logRotate.logLevel", ascend.LogLevelName}
	logFile  = dedicated{"logRotate.logFile", unescape}
	rotate   = dedicated{field: "logRotate.rotate"}
	maxAge   = dedicated{field: "logRotate.maxAge"}
	compress = dedicated{field: "logRotate.compress"}
)

// dedicatedFields is keyed by the name of a flag or a variable. An entry holds for each section that has the field.
var dedicatedFields = map[string]dedicated{
	"logLevel": logLevel, ascend.LogLevelVariable: logLevel, "log-level": {field: logLevel.field},
	"logFile": logFile, ascend.LogFileVariable: logFile, "log-file": logFile,
	"maxBackups": rotate, ascend.LogRotateVariable: rotate, "log-max-backups": rotate,
	"maxAge": maxAge, ascend.LogMaxAgeVariable: maxAge, "log-max-age": maxAge,
	"isCompress": compress, ascend.LogCompressVariable: compress,

	"reportInterval": {field: "heartbeatInterval"},
	"monitorPeriod":  {field: "pollInterval"},
	"interval":       {"interval", seconds},
	"default":        {field: "default"},
	"restart":        {field: "restart"},
	"source":         {field: "source"},
}

func seconds(text string) string {
	duration, _ := time.ParseDuration(text)
	if count := strconv.Itoa(int(duration.Seconds())); count+"s" == text {
		return count
	}
	return ""
}

// setDedicatedField writes a setting to the field that a policy has just for it. What it leaves goes to flags, env or a patch.
func setDedicatedField(d settings.Difference) setter {
	isPluginsClass := d.Component == node.DevicePlugin && d.Kind == settings.PodField && d.Name == "runtimeClassName"
	switch {
	case d.Kind == settings.Security && isVolcano(d.Component):
		return setVolcanoUser(d)
	case isPluginsClass && d.Rendered.Pod.RuntimeClassName == nil:
		return func(at scope) { at.nodes().OCIRuntime.ExistingClass = *d.Live.Pod.RuntimeClassName }
	case d.Kind != settings.Flag && d.Kind != settings.Env:
		return nil
	case d.Component == node.Driver && d.Name == ascend.DriverVersionVariable:
		return func(at scope) { setDriverVersion(at, *d.Live.Env(d.Name), d.Live.Workload) }
	case d.Component == node.Driver && d.Name == settings.PackageFlag:
		return setPackages(d)
	case d.Component == node.MindIOACP && d.Kind == settings.Flag && d.Name == "version":
		return func(at scope) { at.nodes().MindIOACP.Version = d.Value }
	}
	entry, listed := dedicatedFields[d.Name]
	path, value := string(d.Component)+"."+entry.field, d.Value
	if entry.convert != nil {
		value = entry.convert(value)
	}
	isLogVariable := strings.HasPrefix(d.Name, ascend.LogVariablePrefix)
	hasReference := strings.Contains(strings.ReplaceAll(d.Value, "$$", ""), "$(")
	if !listed || isLogVariable != (d.Kind == settings.Env) || !hasField(path) || value == "" || hasReference {
		return nil
	}
	return func(at scope) { setText(at.field(path), value) }
}

func setVolcanoUser(d settings.Difference) setter {
	id, err := strconv.ParseInt(d.Value, 10, 64)
	switch {
	case err != nil:
	case d.Name == "runAsUser":
		return func(at scope) { at.Volcano.RunAsUser = &id }
	case d.Name == "runAsGroup":
		return func(at scope) { at.Volcano.RunAsGroup = &id }
	}
	return nil
}

func setPackages(d settings.Difference) setter {
	var packages []policy.DriverPackage
	if json.Unmarshal([]byte("["+strings.ReplaceAll(unescape(d.Value), "\n", ",")+"]"), &packages) != nil {
		return nil
	}
	return func(at scope) { at.nodes().Driver.Packages = packages }
}
