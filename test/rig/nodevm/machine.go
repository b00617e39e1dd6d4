// Package nodevm runs a real Kubernetes node for a test: Debian with its kernel, systemd and containerd, and a kubelet, under qemu.
// The control plane is package testcluster's. The cards, Huawei's packages and the vendor's images are stand-ins.
//
//	func TestSomething(t *testing.T) {
//		nodevm.Isolate(t, func(t *testing.T) {
//			machine := nodevm.Start(t, nodevm.NewCluster(t), nodevm.Options{...})
//			output, err := machine.Run("systemctl is-active containerd")
//			...
//		})
//	}
//
// docs/contributing/node-suite.md has what it needs, and the pitfalls.
package nodevm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const (
	// Name is the node's name.
	Name = "n1"
	// Cards is how many 910B cards it has.
	Cards = 8
	// Patience is how long anything may take. Emulation on a busy machine is slow.
	Patience = 12 * time.Minute
	// DriverIsLate is a file that keeps a boot from making the driver's devices.
	DriverIsLate = "/var/lib/nodevm/driver-is-late"
	// LoadDriver is the script that then makes them.
	LoadDriver = "rm " + DriverIsLate + " && systemctl start nodevm-driver"
)

// The network. The node has the same addresses in files/usr/lib/nodevm/hardware and in its CNI configuration.
const (
	tap        = "tap0"
	gateway    = testcluster.ServiceIP
	address    = "10.96.0.15"
	podNetwork = "10.244.0.0/24"
)

// Options says what is on a node's disk.
type Options struct {
	// Images are the names of those that the rendered pods use. Nothing can be pulled.
	Images []string
	// Drivers are in the vendor's images.
	Drivers []testnode.Package
}

// Machine is a node.
type Machine struct {
	dir, debian   string
	kernel, ramFS string
	qemu          *testtool.Process
}

func (m *Machine) path(name string) string { return filepath.Join(m.dir, name) }

// NewCluster starts a control plane that a node and its pods can reach, with every controller.
func NewCluster(t *testing.T) *testcluster.Cluster {
	return testcluster.New(t, testcluster.Options{
		AtServiceIP: true, Restricted: true, Controllers: []string{"*"},
		APIServerFlags: []string{"--enable-admission-plugins=NodeRestriction", "--kubelet-preferred-address-types=InternalIP"},
	})
}

// Start boots a clean node, and starts its kubelet. It must be called under Isolate.
func Start(t *testing.T, cluster *testcluster.Cluster, options Options) *Machine {
	m := &Machine{dir: t.TempDir(), debian: os.Getenv(debianVariable)}
	m.kernel, m.ramFS = onlyMatch(t, m.debian+"/boot/vmlinuz-*"), onlyMatch(t, m.debian+"/boot/initrd.img-*")
	run(t, "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", m.path("key"))
	tree{t, m.dir}.write("ssh_config", fmt.Sprintf(sshConfig, address, m.path("key")))
	m.makeDisk(t, options, kubeletConfig(t, cluster))
	testtool.Must(t, m.powerOn())
	t.Cleanup(func() {
		m.saveLogs(t)
		if t.Failed() && os.Getenv("NODEVM_KEEP") != "" {
			t.Logf("kept until you interrupt the test:\n  nsenter -t %s -n -m ssh -F %s %s\n  nsenter -t %[1]s -n -m kubectl --kubeconfig %[4]s",
				outerPID, m.path("ssh_config"), Name, cluster.Kubeconfig)
			time.Sleep(24 * time.Hour)
		}
		m.qemu.Kill()
	})
	testtool.Must(t, m.AwaitBoot(""))
	return m
}

// kubeletConfig has the kubelet act as its Node, which the Node authorizer and NodeRestriction then confine.
func kubeletConfig(t *testing.T, cluster *testcluster.Cluster) string {
	config, err := clientcmd.LoadFromFile(cluster.Kubeconfig)
	testtool.Must(t, err)
	for _, user := range config.AuthInfos {
		user.Impersonate, user.ImpersonateGroups = "system:node:"+Name, []string{"system:nodes"}
	}
	text, err := clientcmd.Write(*config)
	testtool.Must(t, err)
	return string(text)
}

// powerOn gives the guest one CPU: with two, containerd misses its own time limits on a busy machine. There is no KVM, which qemu may
// open and still run nothing on. Only the memory that the guest touches costs anything.
func (m *Machine) powerOn() (err error) {
	m.qemu, err = testtool.StartProcess(exec.Command("qemu-system-x86_64",
		"-accel", "tcg", "-cpu", "Nehalem", "-machine", "q35", "-smp", "1", "-m", "16G",
		"-nodefaults", "-display", "none", "-serial", "stdio", "-kernel", m.kernel, "-initrd", m.ramFS,
		"-append", "root=/dev/vda rw console=ttyS0 quiet net.ifnames=0 mitigations=off norandmaps init_on_alloc=0 nowatchdog",
		"-drive", "if=virtio,format=raw,file="+m.path("disk"), "-device", "virtio-rng-pci",
		"-netdev", "tap,id=net,script=no,downscript=no,ifname="+tap, "-device", "virtio-net-pci,netdev=net,romfile=",
	), m.path("console"))
	return err
}

const sshConfig = `HostName %s
User root
IdentityFile %s
BatchMode yes
LogLevel ERROR
StrictHostKeyChecking no
UserKnownHostsFile /dev/null
KexAlgorithms curve25519-sha256
ConnectTimeout 60
`

// Run runs a shell script on the node as root, and returns its standard output. The first command that fails ends it.
func (m *Machine) Run(script string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "ssh", "-F", m.path("ssh_config"), Name, "set -e -o pipefail\n"+script)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("on the node, %s: %w\n%s%s", script, errors.Join(ctx.Err(), err), output, &stderr)
	}
	return string(output), err
}

// BootID returns the kernel's id for this boot.
func (m *Machine) BootID() (string, error) {
	id, err := m.Run("cat /proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(id), err
}

// AwaitBoot waits until the node answers from a boot other than earlier.
func (m *Machine) AwaitBoot(earlier string) error {
	for deadline := time.Now().Add(Patience); ; time.Sleep(2 * time.Second) {
		id, err := m.BootID()
		if err == nil && id != earlier {
			return nil
		}
		if err := m.qemu.Exited(); err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return errors.Join(errors.New("the node did not boot"), err)
		}
	}
}

// Reboot shuts the node down in order, and returns when it answers again.
func (m *Machine) Reboot() error {
	earlier, err := m.BootID()
	if err != nil {
		return err
	}
	if _, err := m.Run("systemd-run --quiet --on-active=1 --timer-property=AccuracySec=1 systemctl reboot"); err != nil {
		return err
	}
	return m.AwaitBoot(earlier)
}

// CutPower loses whatever the node has not written to its disk, and returns when it answers again.
func (m *Machine) CutPower() error {
	m.qemu.Kill()
	if err := m.powerOn(); err != nil {
		return err
	}
	return m.AwaitBoot("")
}

// saveLogs keeps the console, the journal and the pods' logs, which would go with the namespaces.
func (m *Machine) saveLogs(t *testing.T) {
	logs, err := m.Run("journalctl --no-pager --no-hostname; find /var/log/pods -type f -exec tail -v -n 100 {} +")
	if err != nil {
		t.Logf("the logs are not whole: %.500v", err)
	}
	name := t.Name() + ".log"
	tree{t, builtPath("logs")}.write(name, testtool.ReadFile(t, m.path("console"))+logs)
	t.Log("the node's logs are in", builtPath("logs", name))
}
