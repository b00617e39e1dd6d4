// Package rdmaconf reads the RDMA device plugin's config.json, by the plugin's own rules.
package rdmaconf

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
)

// The file's key in the plugin's ConfigMap, and its path in the pod.
const (
	Key  = "config.json"
	Path = "/k8s-rdma-shared-dev-plugin/" + Key
)

// Config is the file.
type Config struct {
	RescanSeconds int        `json:"periodicUpdateInterval"`
	FaultSeconds  int        `json:"faultDetectPeriod"`
	Resources     []Resource `json:"configList"`
	// Ignored describes the first key that the plugin does not know, if there is one.
	Ignored string `json:"-"`
}

// Resource is one extended resource that the plugin offers.
type Resource struct {
	Name   string `json:"resourceName"`
	Prefix string `json:"resourcePrefix"`
	// Count is how many pods may hold it at once.
	Count int `json:"rdmaHcaMax"`
	// Devices is the old form of Selectors.IfNames.
	Devices   []string  `json:"devices"`
	Selectors Selectors `json:"selectors"`
}

// Selectors choose a resource's devices.
type Selectors struct {
	Buses     []string `json:"buses"`
	Vendors   []string `json:"vendors"`
	DeviceIDs []string `json:"deviceIDs"`
	Drivers   []string `json:"drivers"`
	IfNames   []string `json:"ifNames"`
	LinkTypes []string `json:"linkTypes"`
}

// Parse reads the file, and lists what would keep the plugin or the kubelet from offering its resources.
func Parse(text string) (config Config, problems []string) {
	if err := json.Unmarshal([]byte(text), &config); err != nil {
		return Config{}, []string{describe(err, text)}
	}
	strict := json.NewDecoder(strings.NewReader(text))
	strict.DisallowUnknownFields()
	if err := strict.Decode(new(Config)); err != nil {
		config.Ignored = strings.TrimPrefix(err.Error(), "json: ")
	}

	if config.RescanSeconds < 0 {
		problems = append(problems, "periodicUpdateInterval is negative")
	}
	if len(config.Resources) == 0 {
		problems = append(problems, "configList lists no resource")
	}
	named := map[string]bool{}
	for i, resource := range config.Resources {
		own := resource.problems()
		if named[resource.Name] {
			own = append(own, fmt.Sprintf("an earlier entry also has the resourceName %q, which no prefix makes up for", resource.Name))
		}
		named[resource.Name] = true
		for _, problem := range own {
			problems = append(problems, fmt.Sprintf("configList[%d]: %s", i, problem))
		}
	}
	return config, problems
}

// describe words an error of the decoder without the names of Go's types.
func describe(err error, text string) string {
	if syntax, is := errors.AsType[*json.SyntaxError](err); is {
		return fmt.Sprintf("line %d is not JSON: %v", 1+strings.Count(text[:max(syntax.Offset-1, 0)], "\n"), err)
	}
	if mismatch, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return fmt.Sprintf("%s cannot be this %s", cmp.Or(mismatch.Field, "the file"), mismatch.Value)
	}
	return err.Error()
}

var resourceName = regexp.MustCompile(`^[a-zA-Z0-9_]+$`)

func (r Resource) problems() (problems []string) {
	switch name := r.FullName(); {
	case !resourceName.MatchString(r.Name):
		problems = append(problems, fmt.Sprintf("the resourceName %q is not made of letters, digits and _", r.Name))
	case r.Prefix != "" && len(validation.IsDNS1123Subdomain(r.Prefix)) > 0:
		problems = append(problems, fmt.Sprintf("the resourcePrefix %q is not a domain name in lower case", r.Prefix))
	case len(validation.IsQualifiedName(name)) > 0 || strings.Contains(name, "kubernetes.io/") || strings.HasPrefix(name, "requests."):
		problems = append(problems, fmt.Sprintf("the kubelet does not take %q as the name of an extended resource", name))
	}
	if r.Count < 0 {
		problems = append(problems, "rdmaHcaMax is negative")
	}
	s := r.Selectors
	hasSelectors := len(slices.Concat(s.Buses, s.Vendors, s.DeviceIDs, s.Drivers, s.IfNames, s.LinkTypes)) > 0
	switch hasDevices := len(r.Devices) > 0; {
	case hasSelectors && hasDevices:
		problems = append(problems, "it has both selectors and devices")
	case !hasSelectors && !hasDevices:
		problems = append(problems, "it has neither selectors nor devices")
	}
	return problems
}

// FullName is the name that pods ask for.
func (r Resource) FullName() string {
	if r.isUB() {
		return cmp.Or(r.Prefix, "rdma-ub") + "/" + r.Name
	}
	return cmp.Or(r.Prefix, "rdma") + "/" + r.Name
}

func (r Resource) isUB() bool {
	return len(r.Selectors.Buses) > 0 && strings.Contains(strings.ToLower(r.Selectors.Buses[0]), "ub")
}

// UsesUB reports whether any resource is on the UB bus, and not on PCI.
func (c Config) UsesUB() bool { return slices.ContainsFunc(c.Resources, Resource.isUB) }

// MixesBuses reports whether some resources are on the UB bus and some on PCI.
func (c Config) MixesBuses() bool {
	return c.UsesUB() && slices.ContainsFunc(c.Resources, func(r Resource) bool { return !r.isUB() })
}

// DetectsFaults reports whether the plugin watches its cards, which it does only on the UB bus.
func (c Config) DetectsFaults() bool { return c.UsesUB() && c.FaultSeconds >= 1 }
