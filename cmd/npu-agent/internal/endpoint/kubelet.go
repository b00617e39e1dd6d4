package endpoint

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/prometheus/procfs"

	"github.com/npu-render/npu-render/internal/host/hostfs"
)

// fromKubelet asks the running kubelet, in its own order of precedence: flag,
// drop-in files, configuration file.
func fromKubelet(hostRoot string) (answer Endpoint, running bool, err error) {
	for _, args := range kubelets(hostRoot) {
		running = true
		if socket := flag(args, "container-runtime-endpoint"); socket != "" {
			return found(socket, SourceKubeletFlag), true, nil
		}
		socket, configErr := fromConfig(hostRoot, flag(args, "config"), flag(args, "config-dir"))
		if configErr == nil && socket != "" {
			return found(socket, SourceKubeletConfig), true, nil
		}
		err = errors.Join(err, configErr)
	}
	return Endpoint{}, running, err
}

// kubelets returns the arguments of each of the host's kubelets. Processes come
// and go during the search, so one that cannot be read is passed over.
func kubelets(hostRoot string) (all [][]string) {
	proc, err := procfs.NewFS(filepath.Join(hostRoot, "proc"))
	if err != nil {
		return nil
	}
	processes, _ := proc.AllProcs()
	sort.Sort(processes)
	for _, process := range processes {
		// Reading cmdline takes the process's memory lock, which a job that is stuck
		// in the driver can hold for ever. Reading comm does not.
		if name, _ := process.Comm(); name != "" && name != "kubelet" {
			continue
		}
		argv, _ := process.CmdLine()
		if len(argv) > 0 && path.Base(argv[0]) == "kubelet" && belongsToHost(process) {
			all = append(all, argv[1:])
		}
	}
	return all
}

// belongsToHost is false for a user's process, and for one in a container's own
// PID namespace, such as the kubelet of a cluster that runs inside a pod.
func belongsToHost(process procfs.Proc) bool {
	status, err := process.NewStatus()
	if err != nil {
		return false
	}
	realUser, inContainer := status.UIDs[0], len(status.NSpids) > 1
	return realUser == 0 && !inContainer
}

// flag returns a flag's last value. The kubelet takes "_" for "-" in names.
func flag(args []string, name string) (value string) {
	for i, arg := range args {
		key, inline, hasInline := strings.Cut(arg, "=")
		switch {
		case strings.ReplaceAll(key, "_", "-") != "--"+name:
		case hasInline:
			value = inline
		case i+1 < len(args):
			value = args[i+1]
		}
	}
	return value
}

// fromConfig takes a relative path from "/", where systemd starts a service.
func fromConfig(hostRoot, file, dropInDir string) (string, error) {
	var files []string
	if file != "" {
		files = append(files, file)
	}
	if dropInDir != "" {
		dir, err := hostfs.Resolve(hostRoot, dropInDir)
		if err == nil {
			err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
				if err == nil && !entry.IsDir() && path.Ext(name) == ".conf" {
					files = append(files, path.Join(dropInDir, name))
				}
				return err
			})
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("listing the kubelet's %s: %w", dropInDir, err)
		}
	}
	for _, name := range slices.Backward(files) {
		if socket, err := fromFile(hostRoot, name); socket != "" || err != nil {
			return socket, err
		}
	}
	return "", nil
}

// fromFile reads a KubeletConfiguration, in YAML or JSON. A missing file has no answer.
func fromFile(hostRoot, name string) (string, error) {
	var config struct {
		ContainerRuntimeEndpoint string `json:"containerRuntimeEndpoint"`
	}
	data, err := hostfs.ReadFile(hostRoot, name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err := cmp.Or(err, yaml.Unmarshal(data, &config)); err != nil {
		return "", fmt.Errorf("reading the kubelet's %s: %w", name, err)
	}
	return config.ContainerRuntimeEndpoint, nil
}
