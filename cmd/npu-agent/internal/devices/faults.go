package devices

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
)

// staleAfter is three of the plugin's periods: it rewrites the ConfigMap about
// every five minutes.
const staleAfter = 15 * time.Minute

// Limits on what is copied from the ConfigMap to the Node.
const (
	maxCards = 64
	maxCodes = 8
)

var (
	cardName = regexp.MustCompile(`^[A-Za-z][\w.]{0,23}-[\w.-]{1,40}$`)
	word     = regexp.MustCompile(`^\w{1,32}$`)
)

// Faults is what the device plugin last published. The zero value is no evidence.
type Faults struct {
	// Faulty cards cannot be given to a job. Warned ones can. Both are sorted.
	Faulty, Warned []node.Fault
	Updated        time.Time
}

// At returns the faults, or none if they are too old, or too far ahead, to trust.
func (f Faults) At(now time.Time) Faults {
	if now.Sub(f.Updated).Abs() > staleAfter {
		return Faults{}
	}
	return f
}

type faultEntry struct {
	Type       string `json:"fault_type"`
	Card       string `json:"npu_name"`
	Codes      string `json:"fault_code"`
	Handling   string `json:"fault_handling"`
	Level      string `json:"fault_level"`
	ModelLevel string `json:"large_model_fault_level"`
}

// findings collects what is said of each card.
type findings map[string]node.Fault

func (f findings) add(cards, codes, level string) {
	for card := range strings.SplitSeq(cards, ",") {
		if card = strings.TrimSpace(card); !cardName.MatchString(card) {
			continue
		}
		all := slices.DeleteFunc(strings.Split(f[card].Code+","+strings.ReplaceAll(codes, " ", ""), ","),
			func(code string) bool { return !word.MatchString(code) })
		slices.Sort(all)
		all = slices.Compact(all)
		f[card] = node.Fault{
			Card:  card,
			Code:  strings.Join(all[:min(len(all), maxCodes)], ","),
			Level: cmp.Or(f[card].Level, word.FindString(level)),
		}
	}
}

func (f findings) sorted() []node.Fault {
	all := slices.SortedFunc(maps.Values(f), func(a, b node.Fault) int {
		return cmp.Or(cmp.Compare(len(a.Card), len(b.Card)), cmp.Compare(a.Card, b.Card)) // Card 2 before card 10.
	})
	return all[:min(len(all), maxCards)]
}

// ParseFaults reads the plugin's ConfigMap. Whatever is missing or malformed is
// no evidence.
func ParseFaults(configMap *corev1.ConfigMap) Faults {
	var published struct {
		DeviceInfo struct {
			DeviceList map[string]string
			UpdateTime int64
		}
	}
	if configMap == nil || json.Unmarshal([]byte(configMap.Data["DeviceInfoCfg"]), &published) != nil {
		return Faults{}
	}
	faulty, warned := findings{}, findings{}
	lists := published.DeviceInfo.DeviceList
	for _, key := range slices.Sorted(maps.Keys(lists)) {
		switch key[strings.LastIndex(key, "-")+1:] {
		case "Unhealthy", "Recovering":
			faulty.add(lists[key], "", "")
		case "NetworkUnhealthy":
			// Servers that only infer often have no cable in these ports.
			warned.add(lists[key], "", "")
		case "Fault":
			var entries []faultEntry
			if json.Unmarshal([]byte(lists[key]), &entries) != nil {
				continue
			}
			for _, entry := range entries {
				level := cmp.Or(entry.Handling, entry.Level, entry.ModelLevel)
				stillUsable := entry.Type == "CardNetworkUnhealthy" || level == "NotHandleFault" || level == "SubHealthFault"
				if stillUsable {
					warned.add(entry.Card, entry.Codes, level)
				} else {
					faulty.add(entry.Card, entry.Codes, level)
				}
			}
		}
	}
	faulty.add(configMap.Data["ManuallySeparateNPU"], "", "ManuallySeparateNPU")
	for card := range faulty {
		if warning, also := warned[card]; also && faulty[card].Code == "" {
			faulty.add(card, warning.Code, warning.Level)
		}
		delete(warned, card)
	}
	return Faults{faulty.sorted(), warned.sorted(), time.Unix(published.DeviceInfo.UpdateTime, 0)}
}
