package clusterinfo

import (
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
)

// Health is a verdict on a whole server, or on its switch chips. A newer release may have more.
type Health string

// The verdicts that are not good ones.
const (
	// SubHealthy keeps away only the jobs that ask for that.
	SubHealthy Health = "SubHealthy"
	// PreSeparate lets running jobs end.
	PreSeparate Health = "PreSeparate"
	// Unhealthy moves running jobs away.
	Unhealthy Health = "UnHealthy"
)

// OutOfService reports whether the verdict asks that the node gets no new job.
func (h Health) OutOfService() bool { return h == PreSeparate || h == Unhealthy }

// MarkAnnotation is set to Unhealthy on a Node by ClusterD, while it runs a stress test there.
const MarkAnnotation = "NodeHealthyStatus"

const (
	// serverKey is in the ConfigMap ascend.NodeInfo, and switchKey in ascend.DeviceInfo on A3 nodes.
	serverKey = "NodeInfo"
	switchKey = "SwitchInfoCfg"

	maxVerdictBytes = 256 << 10
	maxFaults       = 4
)

var word = regexp.MustCompile(`^\w{1,32}$`)

// Verdict is what NodeD says of a server, or the device plugin of its switch chips.
// The zero value finds no fault.
type Verdict struct {
	Health Health
	// Faults describes the first few of a server's, as in "PSU 1 has fault 0300000D".
	Faults []string
}

type publishedVerdict struct {
	NodeStatus   string
	FaultDevList []struct {
		DeviceType string
		DeviceID   int64
		FaultCode  []string
	}
}

func (p publishedVerdict) verdict() Verdict {
	verdict := Verdict{Health: Health(word.FindString(p.NodeStatus))}
	for _, part := range p.FaultDevList {
		for _, code := range part.FaultCode {
			if len(verdict.Faults) < maxFaults && word.MatchString(part.DeviceType) && word.MatchString(code) {
				verdict.Faults = append(verdict.Faults, fmt.Sprintf("%s %d has fault %s", part.DeviceType, part.DeviceID, code))
			}
		}
	}
	return verdict
}

// ParseServer reads the data of NodeD's ConfigMap for one node.
func ParseServer(data map[string]string) (Verdict, error) {
	published, err := decode[struct{ NodeInfo publishedVerdict }](data, serverKey)
	return published.NodeInfo.verdict(), err
}

// ParseSwitches reads the data of the device plugin's ConfigMap for one node.
func ParseSwitches(data map[string]string) (Verdict, error) {
	if data[switchKey] == "" {
		return Verdict{}, nil
	}
	published, err := decode[publishedVerdict](data, switchKey)
	return published.verdict(), err
}

func decode[T any](data map[string]string, key string) (T, error) {
	var value, none T
	if len(data[key]) > maxVerdictBytes {
		return none, fmt.Errorf("%w: %s has more than %d KiB", deviceinfo.ErrOversized, key, maxVerdictBytes>>10)
	}
	if json.Unmarshal([]byte(data[key]), &value) != nil {
		return none, fmt.Errorf("%w: %s is not MindCluster's JSON", deviceinfo.ErrMalformed, key)
	}
	return value, nil
}
