package pci

import "slices"

// Model is what the ids say about the server, in the values of MindCluster's labels.
type Model struct {
	// AcceleratorType is "" unless ids and count leave only one value.
	AcceleratorType string
	// Inference is true on the Atlas 800I A2 and A3.
	Inference bool
}

var (
	training910B  = []uint16{0x3000, 0x3001, 0x3003, 0x3400, 0x3401, 0x3402, 0x3403}
	inference910B = []uint16{0x3002, 0x3004, 0x3005}
	inferenceA3   = []uint16{0x0100, 0x3003}
)

// models is searched in order. Four 910s are absent because they are either
// half a server or four plug-in cards, and the Atlas 300I A2 because the device
// plugin labels it.
var models = []struct {
	id         uint16
	subsystems []uint16 // under Huawei's vendor id; nil matches any
	functions  int      // 0 matches any count
	model      Model
}{
	{0xd801, nil, 8, Model{AcceleratorType: "module"}},
	{0xd802, training910B, 8, Model{AcceleratorType: "module-910b-8"}},
	{0xd802, training910B, 16, Model{AcceleratorType: "module-910b-16"}},
	{0xd802, inference910B, 8, Model{AcceleratorType: "module-910b-8", Inference: true}},
	{0xd802, inference910B, 0, Model{Inference: true}},
	{0xd802, []uint16{0x6000}, 0, Model{AcceleratorType: "card-910b-2"}},
	{0xd803, []uint16{0x3000, 0x3001, 0x3002}, 16, Model{AcceleratorType: "module-a3-16-super-pod"}},
	{0xd803, inferenceA3, 16, Model{AcceleratorType: "module-a3-16", Inference: true}},
	{0xd803, inferenceA3, 0, Model{Inference: true}},
}

// Model returns the zero Model unless every device fits one known server.
func (n NPUs) Model() Model {
	for _, row := range models {
		differs := func(d Device) bool {
			subsystemListed := d.SubsystemVendor == Huawei && slices.Contains(row.subsystems, d.SubsystemDevice)
			subsystemFits := row.subsystems == nil || subsystemListed
			return d.ID != row.id || !subsystemFits
		}
		countFits := row.functions == 0 || row.functions == len(n)
		if len(n) > 0 && countFits && !slices.ContainsFunc(n, differs) {
			return row.model
		}
	}
	return Model{}
}
