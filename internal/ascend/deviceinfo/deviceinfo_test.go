package deviceinfo

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/npu-render/npu-render/internal/ascend"
)

var published = time.Unix(1_800_000_000, 0)

type lists = map[string]string

// data is a ConfigMap's data. The keys of suffixed follow the resource's name.
func data(t *testing.T, suffixed lists, manual string) map[string]string {
	t.Helper()
	all := lists{}
	for suffix, list := range suffixed {
		all["huawei.com/Ascend910"+suffix] = list
	}
	text, err := json.Marshal(all)
	if err != nil {
		t.Fatal(err)
	}
	const outline = `{"DeviceInfo":{"DeviceList":%s,"UpdateTime":%d},"SuperPodID":-2,"CheckCode":"x"}`
	return map[string]string{Key: fmt.Sprintf(outline, text, published.Unix()), ManualKey: manual}
}

func records(each ...string) string { return "[" + strings.Join(each, ",") + "]" }

func chipRecord(device, code string, level Level) string {
	return fmt.Sprintf(`{"fault_type":"CardUnhealthy","npu_name":%q,"large_model_fault_level":%[3]q,"fault_level":%[3]q,`+
		`"fault_handling":%[3]q,"fault_code":%[2]q,"fault_time_and_level_map":{%[2]q:{"fault_time":1800000000000,"fault_level":%[3]q}}}`,
		device, code, level)
}

func linkRecord(device string, level Level) string {
	return strings.Replace(chipRecord(device, "81078603", level), "CardUnhealthy", "CardNetworkUnhealthy", 1)
}

// The lists of each case are those that the real plugin wrote for that fault, except where noted.
func TestWhichCardsTheSchedulerUses(t *testing.T) {
	const card = "Ascend910-3"
	outOfService := func(code string, level Level) lists {
		return lists{"-Unhealthy": card, "-Fault": records(chipRecord(card, code, level))}
	}
	inService := func(record string) lists { return lists{"": card, "-Fault": records(record)} }
	for name, c := range map[string]struct {
		lists  lists
		manual string
		// strict is the use under LinkStopsAllJobs, and lenient under the other rules.
		strict, lenient Use
		cause           Fault
	}{
		"healthy":    {lists{"": card, "-Fault": "[]", "-Unhealthy": ""}, "", Usable, Usable, Fault{}},
		"not handle": {inService(chipRecord(card, "80E21007", LevelNotHandle)), "", Warned, Warned, Fault{"80E21007", LevelNotHandle}},
		"sub-health": {inService(chipRecord(card, "81A3880C", LevelSubHealth)), "", Warned, Warned, Fault{"81A3880C", LevelSubHealth}},
		"request":    {outOfService("80C98008", LevelRestartRequest), "", Faulty, Faulty, Fault{"80C98008", LevelRestartRequest}},
		"business":   {outOfService("80E01801", LevelRestartBusiness), "", Faulty, Faulty, Fault{"80E01801", LevelRestartBusiness}},
		"free reset": {outOfService("8C0E4E00", LevelFreeRestart), "", Faulty, Faulty, Fault{"8C0E4E00", LevelFreeRestart}},
		"dropped":    {outOfService("40F84E00", LevelRestart), "", Faulty, Faulty, Fault{"40F84E00", LevelRestart}},
		"separate":   {outOfService("80E3A201", LevelSeparate), "", Faulty, Faulty, Fault{"80E3A201", LevelSeparate}},
		"held back":  {outOfService("", LevelManuallySeparate), card, Faulty, Faulty, Fault{"", LevelManuallySeparate}},
		"link down": {
			lists{"": card, "-NetworkUnhealthy": card, "-Fault": records(linkRecord(card, LevelPreSeparate))}, "",
			Withheld, Warned, Fault{"81078603", LevelPreSeparate},
		},
		// The rest follow the plugin's source.
		"link just down":   {inService(linkRecord(card, LevelNotHandle)), "", Warned, Warned, Fault{"81078603", LevelNotHandle}},
		"ending its job":   {inService(chipRecord(card, "1", LevelPreSeparate)), "", Faulty, Faulty, Fault{"1", LevelPreSeparate}},
		"an unknown level": {inService(chipRecord(card, "1", "Newer")), "", Faulty, Faulty, Fault{"1", "Newer"}},
		"being reset":      {lists{"-Recovering": card}, "", Faulty, Faulty, Fault{}},
		"only in the key":  {lists{}, card, Faulty, Faulty, Fault{"", LevelManuallySeparate}},
		"a newer list":     {lists{"": card, "-Newer": "{}"}, "", Usable, Usable, Fault{}},
		"three faults": {
			lists{"-Fault": records(
				linkRecord(card, LevelPreSeparate), chipRecord(card, "B,A", LevelSeparate), chipRecord(card, "C", LevelSubHealth),
			)},
			"", Faulty, Faulty, Fault{"A,B,C", LevelSeparate},
		},
	} {
		info, err := Parse(data(t, c.lists, c.manual))
		if err != nil || len(info.Cards) != 1 {
			t.Errorf("%s: got %+v, %v", name, info, err)
			continue
		}
		for rule, want := range map[ascend.LinkRule]Use{
			ascend.LinkStopsAllJobs: c.strict, ascend.LinkStopsMultiPodJobs: c.lenient, ascend.LinkIgnored: c.lenient,
		} {
			if got := info.Cards[0]; got.Use(rule) != want || got.Cause(rule) != c.cause {
				t.Errorf("%s, rule %q: use %d because of %v, want %d and %v", name, rule, got.Use(rule), got.Cause(rule), want, c.cause)
			}
		}
	}
}

func TestTheLargestRealReportNamesEachCardOnce(t *testing.T) {
	var names, faults []string
	var want []Card
	for card := range 16 {
		for share := range ascend.SoftShares {
			names = append(names, fmt.Sprintf("Ascend910-%d-%d", card, share))
			faults = append(faults, chipRecord(names[len(names)-1], "80C98008", LevelManuallySeparate))
		}
		fault := Fault{"80C98008", LevelManuallySeparate}
		want = append(want, Card{Name: fmt.Sprint("Ascend910-", card), Number: card, Unhealthy: true, Fault: fault})
	}
	got, err := Parse(data(t, lists{"-Unhealthy": strings.Join(names, ","), "-Fault": records(faults...)}, ""))
	if diff := cmp.Diff(Info{want, published}, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestDeviceNames(t *testing.T) {
	for name, want := range map[string]Device{
		"Ascend910-12": {"Ascend910-12", 12, Whole}, "npu-0": {"npu-0", 0, Whole}, "Ascend310P-VPro-1": {"Ascend310P-VPro-1", 1, Whole},
		"ascend-1980-7":  {"ascend-1980-7", 7, Whole},
		"Ascend310P-3-2": {"Ascend310P-3", 3, Share}, "Ascend910-15-99": {"Ascend910-15", 15, Share},
		"Ascend310P-4c.3cpu-148-3": {"Ascend310P-3", 3, VNPU}, "Ascend910-2c-100-0": {"Ascend910-0", 0, VNPU},
		"Ascend310P-4c.3cpu-148-3_0": {"Ascend310P-3", 3, VNPU},
		"":                           {}, "Ascend910": {}, "Ascend910-\x1b[2J-1": {}, "Ascend910-1\n": {},
	} {
		if got, _ := ParseDevice(name); got != want {
			t.Errorf("%q: got %+v", name, got)
		}
	}
}

func TestMalformedOrOversizedDataIsNoEvidence(t *testing.T) {
	var manyCards []string
	manyLists := lists{}
	for i := range maxCards + 1 {
		manyCards, manyLists[fmt.Sprint("-", i)] = append(manyCards, fmt.Sprint("npu-", i)), ""
	}
	faults := func(text string) map[string]string { return data(t, lists{"-Unhealthy": "npu-1", "-Fault": text}, "") }
	for name, c := range map[string]struct {
		data map[string]string
		want error
	}{
		"empty":             {nil, ErrMalformed},
		"cut short":         {lists{Key: faults("[]")[Key][:50]}, ErrMalformed},
		"of another schema": {lists{Key: `{"DeviceInfo":{"DeviceList":["npu-3"]}}`}, ErrMalformed},
		"without a time":    {lists{Key: `{"DeviceInfo":{"DeviceList":{"huawei.com/npu-Unhealthy":"npu-3"}}}`}, ErrMalformed},
		"a bad name":        {data(t, lists{"-Unhealthy": "npu-1,<b>"}, ""), ErrMalformed},
		"a bad manual name": {data(t, lists{}, "<b>"), ErrMalformed},
		"faults cut short":  {faults("[{"), ErrMalformed},
		"faults not closed": {faults(`[{"npu_name":"npu-1"}`), ErrMalformed},
		"faults not a list": {faults("{}"), ErrMalformed},
		"a null record":     {faults("[null]"), ErrMalformed},
		"empty records":     {faults("[" + strings.Repeat("{},", 200_000) + "{}]"), ErrMalformed},
		"900 KB":            {faults("[" + strings.Repeat("{},", 300_000) + "{}]"), ErrOversized},
		"many records":      {faults("[" + strings.Repeat(`{"npu_name":"npu-1"},`, maxRecords) + "{}]"), ErrOversized},
		"many cards":        {data(t, lists{"-Unhealthy": strings.Join(manyCards, ",")}, ""), ErrOversized},
		"many lists":        {data(t, manyLists, ""), ErrOversized},
	} {
		if info, err := Parse(c.data); !errors.Is(err, c.want) || len(info.Cards) > 0 {
			t.Errorf("%s: got %+v, %v", name, info, err)
		}
	}
}

func TestCodesAndLevelsAreFitForATerminal(t *testing.T) {
	const record = `{"npu_name":"npu-1","fault_code":"9,8,7,6,5,4,3,2,1,\u001b[2J","fault_level":"\u001b[2J"}`
	info, err := Parse(data(t, lists{"-Fault": records(record)}, ""))
	if err != nil || info.Cards[0].Fault != (Fault{Code: "1,2,3,4,5,6,7,8"}) {
		t.Errorf("got %+v, %v", info, err)
	}
}

func TestAReportIsStaleAfterThreePeriodsOrFromTheFuture(t *testing.T) {
	for age, want := range map[time.Duration]bool{0: false, 14 * time.Minute: false, 16 * time.Minute: true, -time.Hour: true} {
		if got := (Info{Updated: published}).Stale(published.Add(age)); got != want {
			t.Errorf("at the age of %v: %t", age, got)
		}
	}
}

func TestTheAnnotationGivesEachCardOnceWithItsAddress(t *testing.T) {
	got, err := ParseBase(`{"Ascend910-10":{"IP":"fd00::1"},"Ascend910-0":{"IP":"10.0.0.1","SuperDeviceID":0},"Ascend910-1":{"IP":""},
		"Ascend910-2":{"IP":"0.0.0.0"},"Ascend910-2c-148-3":{"IP":"127.0.0.1"},"Ascend910-4c-149-3":{"IP":"127.0.0.1"}}`)
	want := []BaseCard{
		{Device{"Ascend910-0", 0, Whole}, netip.MustParseAddr("10.0.0.1")},
		{Device: Device{"Ascend910-1", 1, Whole}}, {Device: Device{"Ascend910-2", 2, Whole}}, {Device: Device{"Ascend910-3", 3, VNPU}},
		{Device{"Ascend910-10", 10, Whole}, netip.MustParseAddr("fd00::1")},
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateComparable(netip.Addr{})); err != nil || diff != "" {
		t.Error(err, diff)
	}
	for _, bad := range []string{"[", `{"<b>":{}}`} {
		if got, err := ParseBase(bad); !errors.Is(err, ErrMalformed) || got != nil {
			t.Errorf("%s: got %v, %v", bad, got, err)
		}
	}
}
