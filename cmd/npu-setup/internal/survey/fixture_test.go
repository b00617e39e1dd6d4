package survey

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/hosttree"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// secret is put wherever a host may keep one.
const secret = "hunter2"

// fixture is a host that is only a tree, and the answers of its programs.
type fixture struct {
	*hosttree.Host
	t *testing.T
	// answers are keyed by command line. Any other command fails.
	answers map[string]string
}

func newFixture(t *testing.T) *fixture {
	return &fixture{Host: hosttree.New(t), t: t, answers: map[string]string{}}
}

func (f *fixture) options() Options {
	return Options{Host: host.Host{Root: f.Root}, Exec: f.exec, Packages: []string{"/downloads"}, Timeout: time.Minute}
}

func (f *fixture) exec(_ context.Context, c host.Command) (string, error) {
	if answer, known := f.answers[strings.Join(c.Argv, " ")]; known {
		return answer, nil
	}
	return "", errors.New("it said " + secret)
}

func (f *fixture) touch(paths ...string) {
	for _, hostPath := range paths {
		f.File(hostPath, "")
		testtool.Must(f.t, os.Chmod(f.Path(hostPath), 0o755))
	}
}

func (f *fixture) put(dir string, files ...testnode.File) {
	for _, file := range files {
		f.File(path.Join(dir, file.Name), string(file.Data))
	}
}

func (f *fixture) record(component catalog.Name, state node.StepState, step hostrecord.Step) {
	step.State = state
	text, err := json.Marshal(hostrecord.Record{Version: 1, Steps: map[catalog.Name]hostrecord.Step{component: step}})
	testtool.Must(f.t, err)
	f.File(hostrecord.Path, string(text))
}

// process is laid out as Linux's procfs does.
type process struct {
	pid, parent, uid int
	// command is split at spaces. program is its first word unless set.
	command, program string
	env, dir, holds  string
	inPod            bool
}

// start returns the directory that is the process's root.
func (f *fixture) start(p process) string {
	dir, args := fmt.Sprint("/proc/", p.pid), strings.Fields(p.command)
	name, pids := path.Base(args[0]), fmt.Sprint(p.pid)
	name = name[:min(len(name), 15)]
	if p.inPod {
		pids += "\t1"
	}
	if p.program == "" {
		p.program = args[0]
	}
	f.File(dir+"/comm", name+"\n").File(dir+"/cmdline", strings.Join(append(args, "--token="+secret), "\x00")+"\x00")
	f.File(dir+"/environ", p.env+"\x00PASSWORD="+secret+"\x00").File(dir+"/root/etc/hostname", secret)
	f.File(dir+"/status", fmt.Sprintf("Name:\t%s\nUid:\t%[2]d\t%[2]d\t%[2]d\t%[2]d\nNSpid:\t%s\n", name, p.uid, pids))
	f.File(dir+"/stat", fmt.Sprintf("%d (%s) S %d%s\n", p.pid, name, p.parent, strings.Repeat(" 0", 48)))
	f.Symlink(dir+"/exe", p.program).Symlink(dir+"/cwd", path.Join("/", p.dir)).Symlink(dir+"/fd/3", path.Join("/", p.holds))
	return dir + "/root"
}

// npuSMI gives the answers of npu-smi, in the form that its users have published, for chips at the last addresses of the bus.
func (f *fixture) npuSMI(name string, addresses, chipsAtEach int, jobs ...int) {
	onBus, err := os.ReadDir(f.Path("/sys/bus/pci/devices"))
	testtool.Must(f.t, err)
	info := "| npu-smi 25.3.rc1          Version: 25.3.rc1 |\n| NPU   Name   | Health | Power(W) |\n| Chip         | Bus-Id | AICore(%) |\n"
	chips := "\tNPU ID     Chip ID     Chip Logic ID     Chip Name     \n"
	for card, function := range onBus[len(onBus)-addresses:] {
		for chip := range chipsAtEach {
			info += fmt.Sprintf("| %d     %s   | OK     | 93.6  40 |\n| %d            | %s | 0   0 / 0 |\n",
				card, name, chip, strings.ToUpper(function.Name()))
			chips += fmt.Sprintf("\t%d          %d           %d                 Ascend %s\n", card, chip, card*chipsAtEach+chip, name)
		}
		chips += fmt.Sprintf("\t%d          %d           -                 Mcu     \n", card, chipsAtEach)
	}
	info += "| NPU     Chip  | Process id    | Process name  | Process memory(MB) |\n| No running processes found in NPU 1 |\n"
	for _, pid := range jobs {
		info += fmt.Sprintf("| 0       0     | %d         | python        | 117                |\n", pid)
	}
	f.answers["npu-smi info"], f.answers["npu-smi info -m"] = info, chips
}

// server is an eight-card 910B with a working driver.
func (f *fixture) server(jobs ...int) {
	f.Cards(node.Chip910B, 8).Driver("25.3.RC1")
	f.File("/etc/ld.so.conf.d/ascend_driver_so.conf", "/usr/local/Ascend/driver/lib64/driver\n")
	f.touch("/dev/davinci_manager", "/dev/davinci0", "/dev/hisi_hdc", "/dev/devmm_svm", "/usr/local/Ascend/driver/lib64/driver/libdcmi.so")
	f.npuSMI("910B3", 8, 1, jobs...)
}

func (f *fixture) board(id string) {
	f.answers["npu-smi info -t board -i 0"] = "\tNPU ID       : 0\n\tSerial Number : " + secret + "\n\tBoard ID : " + id + "\n"
}

const k3sBin = "/var/lib/rancher/k3s/data/4f1c/bin"

// k3s starts a server that has forked once more for its log file, and its containerd.
func (f *fixture) k3s(killMode string) {
	f.start(process{pid: 10, parent: 1, command: "k3s-server", program: k3sBin + "/k3s"})
	f.start(process{pid: 11, parent: 10, command: "k3s-server", program: k3sBin + "/k3s"})
	f.start(process{pid: 12, parent: 11, command: "containerd", program: k3sBin + "/k3s"})
	f.answers["systemctl show --property=MainPID,KillMode k3s.service"] = "MainPID=0\nKillMode=control-group\n"
	f.answers["systemctl show --property=MainPID,KillMode k3s-agent.service"] = "MainPID=10\nKillMode=" + killMode + "\n"
}
