package kuberules

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Resources checks each request and limit alone. DaemonSet and Deployment also
// compare them, which only makes sense once they are merged with the defaults.
func Resources(resources corev1.ResourceRequirements, path *field.Path) field.ErrorList {
	return run((*checker).resources, resources, path)
}

func (c *checker) resources(resources corev1.ResourceRequirements, path *field.Path) {
	c.resourceList(resources.Limits, path.Child("limits"))
	c.resourceList(resources.Requests, path.Child("requests"))
	claims := seen{}
	for i, claim := range resources.Claims {
		at := path.Child("claims").Index(i)
		c.required(at.Child("name"), claim.Name)
		claims.once(c, at.Child("name"), claim.Name)
		c.optional(at.Child("request"), claim.Request, validation.IsDNS1123Label)
	}
}

func (c *checker) resourceList(list corev1.ResourceList, path *field.Path) {
	for _, name := range sortedKeys(list) {
		at, amount := path.Key(string(name)), list[name]
		invalid(c, at, string(name), resourceName(name)...)
		switch {
		case amount.Sign() < 0:
			invalid(c, at, amount.String(), "must not be negative")
		case extended(name) && amount.MilliValue()%1000 != 0:
			invalid(c, at, amount.String(), "must be a whole number")
		case hugePages(name) && !wholePages(name, amount):
			invalid(c, at, amount.String(), "must be a whole number of pages, of a size such as 2Mi")
		}
	}
}

func resourceName(name corev1.ResourceName) []string {
	if reasons := content.IsLabelKey(string(name)); len(reasons) > 0 {
		return reasons
	}
	switch {
	case extended(name):
		// Quotas count an extended resource under this prefix.
		const quota = corev1.DefaultResourceRequestsPrefix
		return append(reasonIf(strings.HasPrefix(string(name), quota), "must not start with "+quota),
			content.IsLabelKey(quota+string(name))...)
	case strings.Contains(string(name), "/"), hugePages(name),
		name == corev1.ResourceCPU, name == corev1.ResourceMemory, name == corev1.ResourceEphemeralStorage:
		return nil
	}
	return []string{"must be cpu, memory, ephemeral-storage, hugepages-<size> or a name with a domain, such as huawei.com/Ascend910"}
}

func extended(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
}

func hugePages(name corev1.ResourceName) bool {
	return strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}

func wholePages(name corev1.ResourceName, amount resource.Quantity) bool {
	page, err := resource.ParseQuantity(strings.TrimPrefix(string(name), corev1.ResourceHugePagesPrefix))
	return err == nil && page.Value() > 0 && page.MilliValue()%1000 == 0 && amount.Value()%page.Value() == 0
}

func (c *checker) requestsAgainstLimits(resources corev1.ResourceRequirements, path *field.Path) {
	for _, name := range sortedKeys(resources.Requests) {
		at, request := path.Child("requests").Key(string(name)), resources.Requests[name]
		limit, limited := resources.Limits[name]
		exact := extended(name) || hugePages(name)
		equal := limited && request.Cmp(limit) == 0
		switch {
		case exact && !equal:
			invalid(c, at, request.String(), fmt.Sprintf("needs an equal limit, because %s cannot be overcommitted", name))
		case limited && request.Cmp(limit) > 0:
			invalid(c, at, request.String(), fmt.Sprintf("must not be above the %s limit of %s", name, limit.String()))
		}
	}
	var pages, compute bool
	for _, list := range []corev1.ResourceList{resources.Limits, resources.Requests} {
		for name := range list {
			pages = pages || hugePages(name)
			compute = compute || name == corev1.ResourceCPU || name == corev1.ResourceMemory
		}
	}
	c.forbidIf(pages && !compute, path, "huge pages need a cpu or memory request or limit beside them")
}

// podResources checks the budget that a pod's containers share.
func (c *checker) podResources(pod *corev1.PodSpec, path *field.Path) {
	if pod.Resources == nil {
		return
	}
	budget, at := *pod.Resources, path.Child("resources")
	c.resources(budget, at)
	c.requestsAgainstLimits(budget, at)
	c.forbidIf(len(budget.Claims) > 0, at.Child("claims"), "belongs on a container")
	for side, list := range []corev1.ResourceList{budget.Limits, budget.Requests} {
		for _, name := range sortedKeys(list) {
			entry := at.Child([]string{"limits", "requests"}[side]).Key(string(name))
			if !hugePages(name) {
				oneOf(c, entry, name, corev1.ResourceCPU, corev1.ResourceMemory)
			}
			if amount, needed := list[name], demand(pod, name); needed.Cmp(amount) > 0 {
				invalid(c, entry, amount.String(), "is below what the containers request together, "+needed.String())
			}
		}
	}
	for _, container := range pod.Containers {
		for _, name := range sortedKeys(budget.Limits) {
			if limit, own := budget.Limits[name], container.Resources.Limits[name]; own.Cmp(limit) > 0 {
				invalid(c, at.Child("limits").Key(string(name)), limit.String(), "is below the limit of container "+container.Name)
			}
		}
	}
}

// demand is the most of a resource that a pod's containers request at one time.
func demand(pod *corev1.PodSpec, name corev1.ResourceName) resource.Quantity {
	request := func(container *corev1.Container) resource.Quantity {
		if amount, ok := container.Resources.Requests[name]; ok {
			return amount.DeepCopy()
		}
		return container.Resources.Limits[name].DeepCopy()
	}
	var running, peak resource.Quantity
	for i := range pod.InitContainers {
		during := request(&pod.InitContainers[i])
		during.Add(running)
		if sidecar(&pod.InitContainers[i]) {
			running = during.DeepCopy()
		}
		if during.Cmp(peak) > 0 {
			peak = during
		}
	}
	for i := range pod.Containers {
		running.Add(request(&pod.Containers[i]))
	}
	if peak.Cmp(running) > 0 {
		return peak
	}
	return running
}
