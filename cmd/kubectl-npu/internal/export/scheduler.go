package export

import (
	"slices"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// fitScheduler writes single arguments if only those differ, and else the whole file.
func (e *exporter) fitScheduler() {
	if pending := e.pending(settings.SchedulerConfig); len(pending) > 0 {
		e.keep(setSchedulerFile(subjectOf(pending[0]), pending[0].Value))
	}
	e.fit(func(d settings.Difference) setter {
		if d.Kind == settings.PluginName {
			return func(at scope) { at.VCScheduler.PluginName = d.Value }
		}
		return func(at scope) { put(&at.VCScheduler.Arguments, d.Name, d.Value) }
	}, settings.Argument, settings.PluginName)
	if e.ours {
		e.matchSchedulerText()
	}
}

func setSchedulerFile(subject, text string) edit {
	return edit{subject, func(d *draft) { d.VCScheduler.SchedulerConfigMap, d.VCScheduler.Arguments = text, nil }}
}

// matchSchedulerText makes our own file the same to the byte, since any other text would restart the scheduler.
func (e *exporter) matchSchedulerText() {
	textOf := func(configMap *kube.Object) string { return settings.ConfigData(configMap)[ascend.SchedulerConfigKey] }
	rendered := func(r *rendering) *kube.Object {
		if i := slices.IndexFunc(r.objects, func(o *kube.Object) bool { return textOf(o) != "" }); i >= 0 {
			return r.objects[i]
		}
		return nil
	}
	if rendered(e.now) == nil || e.Objects[kinds.IDOf(rendered(e.now))] == nil {
		return
	}
	live := textOf(e.Objects[kinds.IDOf(rendered(e.now))])
	matches := func(r *rendering) bool { return textOf(rendered(r)) == live }
	if scheduler := e.scheduler(); !matches(e.now) && scheduler != nil && len(scheduler.NPUPlugins) == 1 {
		e.keep(edit{"the name of the NPU plugin", func(d *draft) { d.VCScheduler.PluginName = scheduler.NPUPlugins[0] }})
	}
	if !matches(e.now) {
		e.try(matches, setSchedulerFile("the scheduler's configuration", live))
	}
}

// scheduler returns the live configuration of Volcano's scheduler, or nil.
func (e *exporter) scheduler() *settings.Scheduler {
	for _, id := range kinds.InBases(kinds.ConfigMap) {
		if configMap := e.Objects[id]; configMap != nil {
			if text, has := settings.ConfigData(configMap)[ascend.SchedulerConfigKey]; has {
				scheduler, _ := settings.ReadScheduler(text) // The comparison reports one that cannot be read.
				return scheduler
			}
		}
	}
	return nil
}

func (e *exporter) schedulerLacksNPUPlugin() bool {
	scheduler := e.scheduler()
	return scheduler != nil && len(scheduler.NPUPlugins) == 0 && !scheduler.Has(ascend.VNPUSchedulerPlugin)
}
