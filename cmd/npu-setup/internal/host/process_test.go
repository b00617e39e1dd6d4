package host

import (
	"fmt"
	"os"
	"testing"

	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/test/rig/hosttree"
)

// holdersOf makes a host on which one process has a file open.
func holdersOf(t *testing.T, process, file string) Holders {
	t.Helper()
	tree := hosttree.New(t).Process("/bin/"+process).Symlink("proc/2/fd/3", file)
	holders, err := Host{Root: tree.Root}.Holders()
	if err != nil {
		t.Fatal(err)
	}
	return holders
}

func TestNoProcessOfAComponentIsAJob(t *testing.T) {
	for _, component := range catalog.All() {
		for _, process := range component.Processes {
			if holders := holdersOf(t, process, "/dev/davinci0"); len(holders) != 1 || len(holders.Jobs()) != 0 {
				t.Errorf("%s of %s: the holders are %q, and the jobs %q", process, component.Name, holders, holders.Jobs())
			}
		}
	}
}

func TestAnyOtherProcessWithADeviceOpenIsAJob(t *testing.T) {
	const job = "python (pid 2)"
	for file, want := range map[string]string{
		"/dev/davinci12": job, "/dev/vdavinci100": job, "/dev/davinci_manager_docker": job, "/dev/devmm_svm": job,
		"/dev/hisi_hdc (deleted)": job, "/dev/null": "", "/dev/davinci0.log": "",
	} {
		if got := holdersOf(t, "python", file).Jobs().String(); got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}

func TestAHostWhoseProcessesCannotBeListedIsNotIdle(t *testing.T) {
	if _, err := (Host{Root: t.TempDir()}).Holders(); err == nil {
		t.Error("got no error")
	}
}

func TestTheKernelsOwnAccountOfAProcessIsRead(t *testing.T) {
	process, program, err := Host{Root: "/"}.Process(os.Getpid())
	if err != nil {
		t.Fatal(err)
	}
	self, _ := os.Executable()
	got := fmt.Sprintln(program, process.Args(), process.Parent(), process.Getenv("PATH"))
	if want := fmt.Sprintln(self, os.Args, os.Getppid(), os.Getenv("PATH")); got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestTheServiceIsTheLastElementOfAControlGroup(t *testing.T) {
	for groups, want := range map[string]string{
		"0::/system.slice/k3s-agent.service\n":                          "k3s-agent",
		"2:cpuset:/\n1:name=systemd:/system.slice/containerd.service\n": "containerd",
		"0::/user.slice/user@0.service/init.scope\n":                    "",
	} {
		tree := hosttree.New(t).Symlink("proc/7/exe", "/bin/containerd").File("proc/7/cgroup", groups)
		process, _, err := Host{Root: tree.Root}.Process(7)
		if err != nil || process.Service() != want {
			t.Errorf("%q: got %q, %v; want %q", groups, process.Service(), err, want)
		}
	}
}
