package vendorrig

import (
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

// optionalImages are those of the components that a policy must ask for.
var optionalImages = []image{
	{"vc-webhook-manager", []string{"vc-webhook-manager", "usr/bin/openssl"}, ""},
	{"infer-operator", []string{"usr/local/bin/infer-operator", "bin/sh"}, ""},
	{"k8s-rdma-shared-dp", []string{"usr/local/bin/k8s-rdma-shared-dp", "etc/rdma-plugin/fault_code.json"}, ""},
}

// CheckOptional lists in its error what the directory lacks of Volcano's webhook, the infer operator and the RDMA plugin.
func (p Programs) CheckOptional() error {
	var missing []string
	for _, image := range optionalImages {
		missing = append(missing, image.missingFrom(p.Dir)...)
	}
	if len(missing) > 0 {
		return fmt.Errorf("%s lacks:\n  %s", p.Dir, strings.Join(missing, "\n  "))
	}
	return nil
}

// RDMACard is the name of the card that AddRDMACard adds.
const RDMACard = "hrn5_0"

// AddRDMACard gives the server the files by which the RDMA plugin knows an 1825 card on the UB bus. Its tool does nothing.
func (s *Server) AddRDMACard() {
	s.t.Helper()
	const device = "/sys/bus/ub/devices/00001"
	for file, text := range map[string]string{
		device + "/vendor": "0xcc08\n", device + "/device": "0x8200\n", path.Join(device, "infiniband", RDMACard, "node_type"): "1: CA\n",

		"/sys/class/infiniband_verbs/uverbs0/ibdev": RDMACard + "\n", "/sys/class/infiniband_mad/umad0/ibdev": RDMACard + "\n",

		"/dev/infiniband/uverbs0": "", "/dev/infiniband/umad0": "", "/dev/infiniband/rdma_cm": "", "/usr/sbin/hinicadm5": "",
	} {
		s.node.File(file, text)
	}
	testtool.Must(s.t, os.Symlink("../../drivers/hisdk5", s.Path(device+"/driver")))
}
