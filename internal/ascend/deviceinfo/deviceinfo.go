// Package deviceinfo reads what MindCluster's device plugin publishes about a node's cards,
// and says which of them the scheduler will use.
//
// A node writes this data, so it is bounded, and what is returned holds only letters,
// digits and punctuation. With an error nothing is returned: the data is no evidence.
package deviceinfo

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Keys of the ConfigMap ascend.DeviceInfo.
const (
	// Key holds the lists.
	Key = "DeviceInfoCfg"
	// ManualKey names the cards that are held back until someone removes them from it.
	ManualKey = "ManuallySeparateNPU"
)

// StaleAfter is three of the plugin's periods: it rewrites the ConfigMap about every five minutes.
const StaleAfter = 15 * time.Minute

// The bounds. The largest real report has a record of under 400 bytes for each of the
// 100 shares of each of 16 cards.
const (
	maxBytes   = 768 << 10
	maxLists   = 64
	maxRecords = 4096
	maxCards   = 64
	maxCodes   = 8
)

// The two kinds of error. Their text never quotes the data.
var (
	ErrMalformed = errors.New("malformed")
	ErrOversized = errors.New("oversized")
)

func malformed(why string) error { return fmt.Errorf("%w: %s", ErrMalformed, why) }

func oversized(limit int, unit string) error {
	return fmt.Errorf("%w: more than %d %s", ErrOversized, limit, unit)
}

var word = regexp.MustCompile(`^\w{1,32}$`)

// Info is one node's report.
type Info struct {
	// Cards is sorted by number. A healthy card that is in use is in no list, and so not here.
	Cards   []Card
	Updated time.Time
}

// Stale reports whether the report is too old, or too far ahead, to trust.
func (i Info) Stale(now time.Time) bool { return now.Sub(i.Updated).Abs() > StaleAfter }

// Lists is the plugin's report as JSON. ClusterD's ConfigMaps hold one for each node.
type Lists struct {
	// DeviceList is keyed by a resource's name, alone or with a suffix such as "-Fault".
	DeviceList map[string]string
	// UpdateTime is in seconds.
	UpdateTime int64
}

// Parse reads the data of a node's ConfigMap.
func Parse(data map[string]string) (Info, error) {
	if len(data[Key])+len(data[ManualKey]) > maxBytes {
		return Info{}, oversized(maxBytes>>10, "KiB")
	}
	var published struct{ DeviceInfo Lists }
	if json.Unmarshal([]byte(data[Key]), &published) != nil {
		return Info{}, malformed(Key + " is not the plugin's JSON")
	}
	return published.DeviceInfo.read(data[ManualKey])
}

// Parse reads lists that were found outside a node's ConfigMap.
func (l Lists) Parse() (Info, error) { return l.read("") }

func (l Lists) read(manual string) (Info, error) {
	switch {
	case l.UpdateTime == 0:
		return Info{}, malformed("it has no UpdateTime")
	case len(l.DeviceList) > maxLists:
		return Info{}, oversized(maxLists, "lists")
	}
	found := cards{}
	for _, key := range slices.Sorted(maps.Keys(l.DeviceList)) {
		if err := found.readList(key, l.DeviceList[key]); err != nil {
			return Info{}, err
		}
	}
	if err := found.mark(manual, func(c *Card) { c.Fault.add(nil, LevelManuallySeparate) }); err != nil {
		return Info{}, err
	}
	info := Info{Updated: time.Unix(l.UpdateTime, 0)}
	for _, card := range found {
		info.Cards = append(info.Cards, *card)
	}
	slices.SortFunc(info.Cards, func(a, b Card) int { return cmp.Or(a.Number-b.Number, cmp.Compare(a.Name, b.Name)) })
	return info, nil
}

// cards is keyed by the whole card's name.
type cards map[string]*Card

func (c cards) readList(key, list string) error {
	switch key[strings.LastIndex(key, "-")+1:] {
	case "Fault":
		return c.readRecords(list)
	case "Unhealthy":
		return c.mark(list, func(card *Card) { card.Unhealthy = true })
	case "Recovering":
		return c.mark(list, func(card *Card) { card.Recovering = true })
	case "NetworkUnhealthy":
		return c.mark(list, func(card *Card) { card.NetworkUnhealthy = true })
	}
	// Any other key is a resource with its free devices, or a newer plugin's list. Such a list has a
	// suffix that is no part of its devices' names, and is passed over.
	kind := key[strings.LastIndex(key, "/")+1:]
	if !strings.HasPrefix(list, kind+"-") {
		return nil
	}
	return c.mark(list, func(card *Card) { card.Free = true })
}

// mark changes the card of each device in a list.
func (c cards) mark(list string, change func(*Card)) error {
	if list == "" {
		return nil
	}
	for name := range strings.SplitSeq(list, ",") {
		device, ok := ParseDevice(strings.TrimSpace(name))
		if !ok {
			return malformed("it lists something that is no device's name")
		}
		if c[device.Card] == nil {
			c[device.Card] = &Card{Name: device.Card, Number: device.Number}
		}
		if len(c) > maxCards {
			return oversized(maxCards, "cards")
		}
		change(c[device.Card])
	}
	return nil
}

type record struct {
	Type       string `json:"fault_type"`
	Device     string `json:"npu_name"`
	Codes      string `json:"fault_code"`
	Handling   string `json:"fault_handling"`
	Level      string `json:"fault_level"`
	ModelLevel string `json:"large_model_fault_level"`
}

// readRecords decodes one record at a time, as a list of empty ones is many times larger decoded.
func (c cards) readRecords(list string) error {
	if list == "" || list == "null" {
		return nil
	}
	notRecords := malformed("its faults are not a list of records")
	decoder := json.NewDecoder(strings.NewReader(list))
	if start, _ := decoder.Token(); start != json.Delim('[') {
		return notRecords
	}
	for count := 1; decoder.More(); count++ {
		if count > maxRecords {
			return oversized(maxRecords, "faults")
		}
		var r record
		if decoder.Decode(&r) != nil || r.Device == "" {
			return notRecords
		}
		if err := c.mark(r.Device, r.addTo); err != nil {
			return err
		}
	}
	if end, _ := decoder.Token(); end != json.Delim(']') {
		return notRecords
	}
	return nil
}

func (r record) addTo(card *Card) {
	fault := &card.Fault
	if r.Type == "CardNetworkUnhealthy" {
		fault = &card.LinkFault
	}
	codes := slices.DeleteFunc(split(r.Codes), func(code string) bool { return !word.MatchString(code) })
	fault.add(codes, Level(word.FindString(cmp.Or(r.Handling, r.Level, r.ModelLevel))))
}

func split(codes string) []string {
	return strings.FieldsFunc(codes, func(r rune) bool { return r == ',' || r == ' ' })
}
