package status

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
)

const brokenPower = `{"FaultDevList":[{"DeviceType":"PSU","DeviceId":1,"FaultCode":["0300000D"]}],"NodeStatus":%q}`

// serverFault is NodeD's verdict on node a, and the one that ClusterD passes on.
func (f *fleet) serverFault(own, merged string) {
	f.configMap("mindx-dl", "mindx-dl-nodeinfo-a", "NodeInfo", fmt.Sprintf(`{"NodeInfo":`+brokenPower+`}`, own))
	f.configMap("mindx-dl", "cluster-info-node-cm", "cluster-info-node-cm", fmt.Sprintf(`{"mindx-dl-nodeinfo-a":`+brokenPower+`}`, merged))
}

func (f *fleet) switchFault(health string) {
	f.configMap("mindx-dl", "cluster-info-switch-0", "cluster-info-switch-0",
		fmt.Sprintf(`{"mindx-dl-switchinfo-a":{"NodeStatus":%q}}`, health))
}

func (f *fleet) isolate() {
	f.useClusterD("v26.1.0")
	f.a.merged[ascend910+"-Unhealthy"] = "Ascend910-3"
	f.configMap("cluster-system", "clusterd-manual-info-cm", "a",
		`{"Total":["Ascend910-3"],"Detail":{"Ascend910-3":[{"FaultCode":"80E3A201"}]}}`)
}

func TestTheUsableCardsAreThoseThatTheSchedulerWillUse(t *testing.T) {
	const unnamed = "unnamed"
	for name, c := range map[string]struct {
		change func(*fleet)
		// cards is the map of node a, and usable the numbers of its usable cards.
		cards, usable, problems, advice string
	}{
		"all is well": {func(*fleet) {}, ".... ....", "01234567", "", ""},
		"a faulty card": {func(f *fleet) { f.a.breakCard(3, "80E3A201", "SeparateNPU") },
			"...X ....", "0124567", "error DevicesUnhealthy", "SeparateNPU: the card cannot recover next: drain the node"},
		"a fault of a newer level": {func(f *fleet) { f.a.breakCard(3, "80E3A201", "Newer") },
			"...X ....", "0124567", "error DevicesUnhealthy", "next: run npu-smi"},
		"the plugin holds a card back": {func(f *fleet) { f.a.breakCard(1, "", "ManuallySeparateNPU"); f.a.manual = "Ascend910-1" },
			".!.. ....", "0234567", "error DevicesUnhealthy", "kubectl -n kube-system edit configmap mindx-dl-deviceinfo-a"},
		"a fault that the agent has not seen": {func(f *fleet) { f.a.own[ascend910+"-Recovering"] = "Ascend910-2" },
			"..X. ....", "0134567", "error DevicesUnhealthy", "the scheduler will not use Ascend910-2"},
		"a harmless fault": {func(f *fleet) {
			f.a.own[ascend910+"-Fault"] = faultRecord("CardUnhealthy", 4, "81A3880C", "SubHealthFault")
			f.a.report.Warnings = []node.Fault{{Card: "Ascend910-4"}}
		}, ".... ....", "01234567", "warning CardWarning", "next: plan an inspection"},
		"a link is down on 7.3.0, with an older agent": {func(f *fleet) { f.a.dropLink(6) },
			".... ..!.", "0123457", "error NetworkNotReady", "optics"},
		"a link is down on 26.1.0": {func(f *fleet) { f.a.dropLink(6); f.useClusterD("v26.1.0") },
			".... ....", "01234567", "warning CardWarning", "optics"},
		"a link is down without ClusterD": {func(f *fleet) { f.a.dropLink(6); f.clusterD = nil },
			".... ....", "01234567", "warning CardWarning", ""},
		"ClusterD isolates a card": {(*fleet).isolate,
			"...! ....", "0124567", "error CardsIsolated",
			"Total under the key a: kubectl -n cluster-system edit configmap clusterd-manual-info-cm"},
		"ClusterD isolates one card, and another is faulty": {func(f *fleet) { f.a.breakCard(0, "80E3A201", "SeparateNPU"); f.isolate() },
			"X..! ....", "124567", "error DevicesUnhealthy, error CardsIsolated", "Ascend910-3 (80E3A201)"},
		"ClusterD isolates a card that the kubelet picks": {func(f *fleet) { f.isolate(); f.withoutVolcano() }, ".... ....", "01234567", "", ""},
		"the same where a script gives Volcano the choice, with the flag alone": {func(f *fleet) {
			f.isolate()
			f.startPluginWith("/bin/sh", "-c", "device-plugin -volcanoType -logLevel=0")
		}, "...! ....", "0124567", "error CardsIsolated", ""},
		"the same where a later flag takes the choice back": {func(f *fleet) {
			f.isolate()
			f.startPluginWith("-volcanoType=true", "--volcanoType=0")
		}, ".... ....", "01234567", "", ""},
		"ClusterD has gone and left its view": {func(f *fleet) { f.isolate(); f.clusterD = nil }, ".... ....", "01234567", "", ""},
		"the user's own ClusterD isolates a card": {func(f *fleet) {
			f.isolate()
			f.clusterD = nil
			config := `configurations: [{name: init-params, arguments: {useClusterInfoManager: "true", reserve-nodes: 2}}]`
			f.configMap("volcano-system", "scheduler", "volcano-scheduler.conf", config).Labels = labelled(node.VCScheduler, "").Labels
		}, "...! ....", "0124567", "error CardsIsolated", ""},
		"another system reports a card to ClusterD": {func(f *fleet) { f.a.merged[ascend910+"-Unhealthy"] = "Ascend910-7" },
			".... ...!", "0123456", "error CardsWithheld", "statistic-fault-info"},
		"ClusterD omits the node": {func(f *fleet) { f.a.merged = nil }, "!!!! !!!!", "", "error NotInClusterD", ""},
		"NodeD finds the server unhealthy": {func(f *fleet) { f.serverFault("UnHealthy", "UnHealthy") },
			"!!!! !!!!", "", "error ServerFault", "PSU 1 has fault 0300000D"},
		"the same without ClusterD": {func(f *fleet) { f.serverFault("UnHealthy", ""); f.clusterD = nil },
			"!!!! !!!!", "", "error ServerFault", ""},
		"the same without Volcano": {func(f *fleet) { f.serverFault("UnHealthy", ""); f.withoutVolcano() },
			".... ....", "01234567", "error ServerFault", "still places jobs there"},
		"the same where the label switches NodeD off": {
			func(f *fleet) { f.serverFault("UnHealthy", "UnHealthy"); f.a.Labels["nodeDEnable"] = "off" },
			".... ....", "01234567", "error ServerFault, warning LabelConflict", ""},
		"ClusterD keeps a PreSeparate server in service": {func(f *fleet) { f.serverFault("PreSeparate", "Healthy") },
			".... ....", "01234567", "error ServerFault", ""},
		"a switch chip has failed":  {func(f *fleet) { f.switchFault("UnHealthy") }, "!!!! !!!!", "", "error SwitchFault", ""},
		"a switch chip is degraded": {func(f *fleet) { f.switchFault("SubHealthy") }, ".... ....", "01234567", "warning SwitchFault", ""},
		"the node is down":          {func(f *fleet) { f.a.goDown() }, "!!!! !!!!", "", "error NodeNotReady", ""},
		"the node has rebooted": {func(f *fleet) { f.a.Status.NodeInfo.BootID = "second"; f.a.offer(ascend910, 8, 0) },
			"!!!! !!!!", "", "error Rebooted", ""},
		"nothing is allocatable": {func(f *fleet) { f.a.offer(ascend910, 0, 0) }, "!!!! !!!!", "", "error NotOffered", ""},
		"the node is cordoned":   {func(f *fleet) { f.a.Spec.Unschedulable = true }, "!!!! !!!!", "", "", ""},
		"the node is gated": {func(f *fleet) {
			f.a.breakCard(3, "80E3A201", "SeparateNPU")
			f.a.Spec.Taints = []corev1.Taint{{Key: node.DefaultGateTaint, Effect: corev1.TaintEffectNoSchedule}}
		}, "!!!X !!!!", "", "error DevicesUnhealthy", ""},
		"the plugin does not know of a lost card": {func(f *fleet) {
			f.a.notReady(node.ReasonDevicesMissing, 7)
			f.a.report.Present, f.a.report.Lost = 7, []string{"0000:c1:00.0"}
		}, ".... ...?", unnamed, "error DevicesMissing", "the PCI bus has lost 0000:c1:00.0"},
		"the bus is empty": {func(f *fleet) {
			f.a.notReady(node.ReasonDevicesMissing, 0)
			f.a.offer(ascend910, 0, 0)
			f.a.report.Present, f.a.own, f.a.merged, f.a.Annotations["baseDeviceInfos"] = 0, nil, nil, ""
		}, "???? ????", "", "error DevicesMissing", ""},
		"the kubelet lacks a card that nobody names": {func(f *fleet) { f.a.offer(ascend910, 8, 7) },
			".... ...X", unnamed, "error DevicesUnhealthy", ""},
		"the plugin's ConfigMap is malformed": {func(f *fleet) { f.a.breakCard(3, "80E3A201", "SeparateNPU"); f.a.own[ascend910+"-Fault"] = "{" },
			"...X ....", "0124567", "error DevicesUnhealthy, warning NoEvidence", "kube-system/mindx-dl-deviceinfo-a is no evidence: malformed"},
		"the plugin's ConfigMap is oversized": {func(f *fleet) { f.a.own[ascend910+"-Fault"] = "[" + strings.Repeat("{},", 300<<10) + "{}]" },
			".... ....", "01234567", "warning NoEvidence", "is no evidence: oversized"},
		"ClusterD's ConfigMap is malformed": {func(f *fleet) {
			f.a.merged = nil
			f.configMap("mindx-dl", "cluster-info-device-1", "cluster-info-device-1", "{")
		}, ".... ....", "01234567", "warning NoEvidence", "mindx-dl/cluster-info-device-1 is no evidence"},
		"NodeD's ConfigMap is malformed": {func(f *fleet) { f.configMap("mindx-dl", "mindx-dl-nodeinfo-a", "NodeInfo", "[") },
			".... ....", "01234567", "warning NoEvidence", ""},
		"the list of cards is malformed": {func(f *fleet) { f.a.Annotations["baseDeviceInfos"] = "[" },
			".... ....", "01234567", "warning NoEvidence", "annotation baseDeviceInfos is no evidence"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t)
			c.change(f)
			report := f.report()
			a, b := report.Nodes[0], report.Nodes[1]
			usable := strings.ReplaceAll(strings.Join(a.Usable, ""), "Ascend910-", "")
			if a.Usable == nil {
				usable = unnamed
			}
			if diff := cmp.Diff([]string{c.cards, c.usable, c.problems}, []string{Style{}.cardMap(a.Devices), usable, codes(report)}); diff != "" {
				t.Error(diff)
			}
			if hasError := strings.Contains(c.problems, "error"); report.Ready == hasError || (a.Ready == isTrue) == hasError {
				t.Errorf("ready is %t, and %s for the node", report.Ready, a.Ready)
			}
			if a.Cards.Free != strings.Count(c.cards, ".") || len(b.Usable) != 8 {
				t.Errorf("a has %+v, and b has %v", a.Cards, b.Usable)
			}
			shows(t, report.Text(Style{}), c.advice)
		})
	}
}

func TestUsedCardsAreCountedByNodePoolAndHolder(t *testing.T) {
	f := newFleet(t)
	f.a.breakCard(3, "80E01801", "RestartBusiness")
	f.job("llm", "a", ascend910, 4, cardNames(0, 1, 2, 3)...)
	f.job("llm", "b", ascend910, 4).Annotations[ascend910] = strings.Join(cardNames(4, 5, 6, 7), ",")
	f.job("boasts", "a", ascend910, 1, cardNames(5, 6, 7)...)
	f.job("unmarked", "b", "huawei.com/ascend-1980", 1)
	f.b.own[ascend910] = "Ascend910-0,Ascend910-1,Ascend910-3"
	f.job("ended", "a", ascend910, 1, "Ascend910-4").Status.Phase = corev1.PodSucceeded
	f.job("no-cards", "a", corev1.ResourceCPU, 1, "Ascend910-4")
	report := f.report()
	shows(t, report.Text(Style{}),
		"train 910B 1/2 16 16 15 10 5",
		"a train 910B False DevicesUnhealthy 7/8 5 2 - ###X .#.!", "b train 910B True Ready 8/8 5 3 - ..#. ####",
		"team/llm Job 8 2 a, b team/boasts Job 1 1 a team/unmarked Job 1 1 b")
	shows(t, f.observe().reportOn(f.observe().Nodes[0], f.pods[:1]).NodeText(Style{}),
		"Ascend910-3 faulty DevicesUnhealthy 80E01801 RestartBusiness 10.0.1.4 team/llm-a",
		"RestartBusiness: the process on the card must start again", "next: restart the job that holds the card")
}

func TestSharesCountAsTheirCard(t *testing.T) {
	const resource = "huawei.com/Ascend310P"
	f := newFleet(t)
	f.withoutVolcano()
	f.a.report.Chip, f.a.report.Expected, f.a.report.Present = node.Chip310P, 3, 3
	f.a.notReady(node.ReasonDevicesUnhealthy, 2)
	f.a.Status.Capacity, f.a.Annotations["baseDeviceInfos"] = nil, ""
	f.a.offer(resource, 6, 4)
	f.a.own = map[string]string{
		resource: "Ascend310P-0-1,Ascend310P-2-0,Ascend310P-2-1", resource + "-Unhealthy": "Ascend310P-1-0,Ascend310P-1-1",
	}
	f.job("serve", "a", resource, 1, "Ascend310P-0-0")
	a := f.report().Nodes[0]
	if got := fmt.Sprint(Style{}.cardMap(a.Devices), a.Usable, a.Cards); got != "#X.[Ascend310P-0 Ascend310P-2] {3 3 2 1 1}" {
		t.Error(got)
	}
}

func TestANodesOwnCountsCannotExhaustTheMemory(t *testing.T) {
	f := newFleet(t)
	f.a.report.Expected, f.a.report.Present, f.a.report.Healthy = 1<<40, 1<<40, 1<<40
	f.a.offer(ascend910, 1<<40, 1<<40)
	f.b.report.Expected, f.b.report.Present, f.b.report.Healthy = -1, -1, -1
	f.job("greedy", "a", ascend910, 1<<62)
	report := f.report()
	if cards := len(report.Nodes[0].Devices); cards > maxCards {
		t.Errorf("%d cards", cards)
	}
	shows(t, report.Text(Style{}), "#### and more")
}
