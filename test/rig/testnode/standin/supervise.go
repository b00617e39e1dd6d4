package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"text/template"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/npu-render/npu-render/test/rig/testnode/wire"
)

// supervise generates containerd's configuration as a distribution does, and
// runs containerd as its child.
func supervise(encoded string) error {
	var supervisor wire.Supervisor
	if err := json.Unmarshal([]byte(encoded), &supervisor); err != nil {
		return err
	}
	generate := map[string]func(wire.Supervisor) (string, error){"k3s": k3s, "k0s": k0s, "microk8s": microK8s}[supervisor.Kind]
	for {
		config, err := generate(supervisor)
		if err := errors.Join(err, write(supervisor.Output, config)); err != nil {
			return err
		}
		command := exec.Command(supervisor.Argv[0], supervisor.Argv[1:]...)
		command.Stdout, command.Stderr = os.Stdout, os.Stderr
		if supervisor.Kind != "k0s" {
			return command.Run()
		}
		// k0s restarts containerd when a drop-in changes.
		if err := command.Start(); err != nil {
			return err
		}
		for now := config; now == config; now, _ = generate(supervisor) {
			time.Sleep(50 * time.Millisecond)
		}
		_ = command.Process.Kill()
		_ = command.Wait()
	}
}

func k3s(s wire.Supervisor) (string, error) {
	names := []string{"config.toml.tmpl"}
	if strings.Contains(s.Base, "version = 3") {
		names = []string{"config-v3.toml.tmpl", "config.toml.tmpl"}
	}
	for _, name := range names {
		text, err := os.ReadFile(filepath.Join(filepath.Dir(s.Output), name))
		if err != nil {
			continue
		}
		base := `{{ define "base" }}` + s.Base + `{{ end }}`
		if s.NoBaseTemplate {
			base = ""
		}
		parsed, err := template.New(name).Parse(base + string(text))
		if err != nil {
			return "", err
		}
		var config strings.Builder
		err = parsed.Execute(&config, nil)
		return config.String(), err
	}
	return s.Base, nil
}

func microK8s(s wire.Supervisor) (string, error) {
	text, err := os.ReadFile(filepath.Join(filepath.Dir(s.Output), "containerd-template.toml"))
	return strings.NewReplacer("${RUNTIME}", "runc", "${RUNTIME_TYPE}", "io.containerd.runc.v2").Replace(string(text)), err
}

const k0sDropIns = "/etc/k0s/containerd.d/*.toml"

// k0s merges the drop-ins into Base up to 1.35. From 1.36, which has version 3, containerd imports them.
func k0s(s wire.Supervisor) (string, error) {
	var config map[string]any
	if err := toml.Unmarshal([]byte(s.Base), &config); err != nil {
		return "", err
	}
	paths, _ := filepath.Glob(k0sDropIns)
	for _, path := range paths {
		var dropIn map[string]any
		text, err := os.ReadFile(path)
		if err := errors.Join(err, toml.Unmarshal(text, &dropIn)); err != nil {
			return "", err
		}
		if dropIn["version"] != config["version"] {
			return "", fmt.Errorf("%s has the wrong version", path)
		}
		merge(config, dropIn)
	}
	text, err := toml.Marshal(config)
	if config["version"] == int64(3) {
		// The checksum makes the text change when a drop-in does.
		return fmt.Sprintf("# k0s_managed=true\n# %x\nimports = [%q]\n%s", sha256.Sum256(text), k0sDropIns, s.Base), err
	}
	return string(text), err
}

func merge(into, from map[string]any) {
	for key, value := range from {
		old, wasTable := into[key].(map[string]any)
		if table, isTable := value.(map[string]any); wasTable && isTable {
			merge(old, table)
		} else {
			into[key] = value
		}
	}
}

// k3sProgram is the supervisor under k3s's name. With a log file, k3s runs itself once more.
func k3sProgram(args []string) error {
	if args[0] == "--version" {
		version, err := os.ReadFile(wire.K3sVersion)
		_, printErr := os.Stdout.WriteString("k3s version " + string(version) + " (1a2b3c4d)\ngo version go1.20.6\n")
		return errors.Join(err, printErr)
	}
	if args[0] != "--log" {
		return supervise(args[0])
	}
	command := exec.Command(os.Args[0], args[1:]...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	return command.Run()
}
