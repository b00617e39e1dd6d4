package ascend

import "testing"

func TestTheNewNameOfALabelWinsAndTheOldStillCounts(t *testing.T) {
	for want, labels := range map[string]map[string]string{
		"":             {"huawei.com/npu.chip.name": "910B3"},
		"Ascend910B-8": {"servertype": "Ascend910B-8"},
		"Ascend910B-9": {"huawei.com/npu.server.type": "Ascend910B-9"},
		"new":          {"servertype": "old", "huawei.com/npu.server.type": "new"},
	} {
		if got := ValueIn(labels, LabelServerType); got != want {
			t.Errorf("%v gives %q, want %q", labels, got, want)
		}
	}
}
