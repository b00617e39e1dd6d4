package clusterinfo

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/npu-render/npu-render/internal/ascend/deviceinfo"
)

const (
	goodEntry = `"mindx-dl-deviceinfo-a":{"DeviceList":{"huawei.com/Ascend910":"Ascend910-0",` +
		`"huawei.com/Ascend910-Unhealthy":"Ascend910-1"},"UpdateTime":1,"CmName":"mindx-dl-deviceinfo-a","SuperPodID":-2}`
	badEntry   = `"mindx-dl-deviceinfo-b":{"DeviceList":{"huawei.com/Ascend910-Unhealthy":"\u001b[2J"},"UpdateTime":1}`
	powerFault = `{"FaultDevList":[{"DeviceType":"PSU","DeviceId":1,"FaultCode":["0300000D","\u001b"],"FaultLevel":"SeparateFault"}],` +
		`"NodeStatus":"UnHealthy"}`
)

func add(v *View, name, text string) error {
	return v.Add("mindx-dl", name, map[string]string{name: text})
}

func TestTheViewHoldsEachOfClusterDsConfigMaps(t *testing.T) {
	v := NewView()
	err := errors.Join(
		add(v, "cluster-info-device-0", "{"+goodEntry+"}"),
		add(v, "cluster-info-device-1", ""),
		add(v, "cluster-info-node-cm", `{"mindx-dl-nodeinfo-a":`+powerFault+`}`),
		add(v, "cluster-info-switch-0", `{"mindx-dl-switchinfo-a":{"FaultCode":["{}"],"FaultLevel":"SubHealthFault","NodeStatus":"SubHealthy"}}`),
		add(v, "current-job-statistic", "not ours"),
		v.Add("tenant", "cluster-info-device-0", map[string]string{"cluster-info-device-0": "not ours"}),
		v.Add("cluster-system", "clusterd-manual-info-cm", map[string]string{
			"a": `{"Total":["Ascend910-3"],"Detail":{"Ascend910-3":[{"FaultCode":"80E3A201"}],"Ascend910-4":[{"FaultCode":"80E3A201"}]}}`,
		}),
	)
	if err != nil {
		t.Fatal(err)
	}
	for _, diff := range []string{
		cmp.Diff([]deviceinfo.Card{{Name: "Ascend910-0", Free: true}, {Name: "Ascend910-1", Number: 1, Unhealthy: true}}, v.Devices["a"].Cards),
		cmp.Diff(Verdict{Unhealthy, []string{"PSU 1 has fault 0300000D"}}, v.Servers["a"]),
		cmp.Diff(Verdict{Health: SubHealthy}, v.Switches["a"]),
		cmp.Diff(map[string]string{"Ascend910-3": "80E3A201"}, v.Isolated["a"]),
	} {
		if diff != "" {
			t.Error(diff)
		}
	}
	if v.Omits("a") || !v.Omits("b") {
		t.Error("the view must omit b, and not a")
	}
}

func TestWhatCannotBeReadIsNoEvidenceThatANodeIsOmitted(t *testing.T) {
	v := NewView()
	err := add(v, "cluster-info-device-0", "{"+goodEntry+","+badEntry+"}")
	if !errors.Is(err, deviceinfo.ErrMalformed) || len(v.Devices) != 1 || v.Omits("b") || !v.Omits("c") {
		t.Errorf("one bad entry gave %v and %+v", err, v)
	}
	if err := add(v, "cluster-info-device-1", "{"); !errors.Is(err, deviceinfo.ErrMalformed) || v.Omits("c") {
		t.Errorf("a bad ConfigMap gave %v and %+v", err, v)
	}
}

func TestANodesOwnVerdictIsReadOrIsNoEvidence(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want Health
		err  error
	}{
		"a fault":      {`{"NodeInfo":` + powerFault + `,"CheckCode":"ab"}`, Unhealthy, nil},
		"no key":       {"", "", deviceinfo.ErrMalformed},
		"a wrong type": {`{"NodeInfo":{"NodeStatus":"UnHealthy","FaultDevList":1}}`, "", deviceinfo.ErrMalformed},
		"too much":     {`{"NodeInfo":` + powerFault + strings.Repeat(" ", 300<<10) + "}", "", deviceinfo.ErrOversized},
	} {
		if got, err := ParseServer(map[string]string{"NodeInfo": c.text}); got.Health != c.want || !errors.Is(err, c.err) {
			t.Errorf("%s: got %v and %v", name, got, err)
		}
	}
}
