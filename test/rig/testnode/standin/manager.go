package main

import (
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/npu-render/npu-render/test/rig/testnode/wire"
)

// manager is the node's service manager, and runs its containers.
type manager struct {
	mutex sync.Mutex
	units map[string]*process
	// linesLeft counts down to the log line whose writer is killed.
	linesLeft atomic.Int64
	// cutsPower makes that line the node's last. The node is then off until it boots.
	cutsPower, off atomic.Bool
}

type process struct {
	unit      wire.Unit
	pid, exit int
	stopped   atomic.Bool
	done      chan struct{}
}

func (p *process) active() bool {
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

func (p *process) kill() {
	if p.active() {
		_ = syscall.Kill(-p.pid, syscall.SIGKILL)
	}
}

func (p *process) stop() {
	p.stopped.Store(true)
	p.kill()
}

func (m *manager) serve(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer func() { _ = conn.Close() }()
			var request wire.Request
			if json.NewDecoder(conn).Decode(&request) != nil {
				return
			}
			reply, err := m.handle(request)
			if err != nil {
				reply.Error = err.Error()
			}
			_ = json.NewEncoder(conn).Encode(reply)
		}()
	}
}

func (m *manager) find(name string) *process {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.units[name]
}

func (m *manager) handle(request wire.Request) (reply wire.Reply, err error) {
	p := m.find(request.Unit.Name)
	switch request.Op {
	case wire.Start:
		if request.Unit.Transient && p != nil && p.loaded() {
			return reply, fmt.Errorf("unit %s.service already exists", request.Unit.Name)
		}
		return reply, m.start(request.Unit)
	case wire.Bind:
		return reply, bind(request.Mount)
	case wire.Tmpfs:
		return reply, unix.Mount("tmpfs", request.Mount.Target, "tmpfs", 0, "mode=755,size="+strconv.Itoa(request.Count))
	case wire.Unmount:
		return reply, unix.Unmount(request.Mount.Target, unix.MNT_DETACH)
	case wire.Fill:
		return reply, os.WriteFile(request.Mount.Target+"/filler", make([]byte, os.Getpagesize()), 0o644)
	case wire.KillAt:
		m.cutsPower.Store(false)
		m.linesLeft.Store(int64(request.Count))
	case wire.CutAt:
		m.cutsPower.Store(true)
		m.linesLeft.Store(int64(request.Count))
		if request.Count == 0 {
			m.cutPower()
		}
	case wire.Boot:
		return reply, m.boot()
	case wire.ServeTLS:
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_ = logCall("GET", r.URL.Path)
			http.FileServer(http.Dir(request.Mount.Source)).ServeHTTP(w, r)
		}))
		reply.URL = server.URL
		reply.Certificate = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	case wire.Show, wire.Stop, wire.Crash, wire.Restart:
		if p != nil {
			return m.control(request.Op, p)
		}
	}
	return reply, nil
}

func (m *manager) control(op wire.Op, p *process) (wire.Reply, error) {
	if op == wire.Show {
		if p.active() {
			return wire.Reply{Active: true, Loaded: true, PID: p.pid, KillMode: p.unit.KillMode}, nil
		}
		return wire.Reply{Loaded: p.loaded(), Exit: p.exit, KillMode: p.unit.KillMode}, nil
	}
	p.stopped.Store(op != wire.Crash)
	if op == wire.Crash && p.unit.KeepsChildren {
		_ = syscall.Kill(p.pid, syscall.SIGKILL)
	} else {
		p.kill()
	}
	<-p.done
	if op != wire.Restart {
		return wire.Reply{}, nil
	}
	for accepts(p.unit.Socket) { // A supervisor's child may outlast it by a moment.
		time.Sleep(10 * time.Millisecond)
	}
	return wire.Reply{}, m.start(p.unit)
}

func accepts(socket string) bool {
	conn, err := net.Dial("unix", socket)
	return err == nil && conn.Close() == nil
}

func (m *manager) start(unit wire.Unit) error {
	p, err := m.spawn(unit)
	if err != nil {
		return err
	}
	for unit.Socket != "" && !accepts(unit.Socket) {
		if !p.active() {
			return fmt.Errorf("job for %s failed because the control process exited with error code", unit.Name)
		}
		time.Sleep(10 * time.Millisecond)
	}
	return nil
}

func (m *manager) spawn(unit wire.Unit) (*process, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.off.Load() {
		return nil, errors.New("the node has no power")
	}
	if old := m.units[unit.Name]; old != nil && old.active() {
		return nil, fmt.Errorf("unit %s already exists", unit.Name)
	}
	argv, attributes := unit.Argv, &syscall.SysProcAttr{Setpgid: true}
	if unit.Root != "" {
		encoded, err := json.Marshal(unit)
		if err != nil {
			return nil, err
		}
		argv, attributes.Cloneflags = []string{wire.Program, "container", string(encoded)}, unix.CLONE_NEWNS
		if !unit.HostPID {
			attributes.Cloneflags |= unix.CLONE_NEWPID
		}
	}
	// The pipe holds one write, so its writer is never more than a line ahead.
	var pipe [2]int
	if err := unix.Pipe2(pipe[:], unix.O_DIRECT|unix.O_CLOEXEC); err != nil {
		return nil, err
	}
	if _, err := unix.FcntlInt(uintptr(pipe[0]), unix.F_SETPIPE_SZ, os.Getpagesize()); err != nil {
		return nil, err
	}
	output := os.NewFile(uintptr(pipe[1]), "log")
	command := exec.Command(argv[0], argv[1:]...)
	command.Env, command.SysProcAttr, command.Stdout, command.Stderr = unit.Env, attributes, output, output
	if err := errors.Join(command.Start(), output.Close()); err != nil {
		return nil, err
	}
	p := &process{unit: unit, pid: command.Process.Pid, done: make(chan struct{})}
	m.units[unit.Name] = p
	go m.watch(p, command, pipe[0])
	return p, nil
}

func (m *manager) watch(p *process, command *exec.Cmd, log int) {
	var copying sync.WaitGroup
	copying.Go(func() { m.copyLog(p, log) })
	_ = command.Wait()
	p.exit = command.ProcessState.ExitCode()
	if !p.unit.KeepsChildren {
		p.kill()
	}
	copying.Wait()
	close(p.done)
	crashed := p.exit < 0 && !p.stopped.Load()
	if crashed && p.unit.RestartOnCrash {
		_ = m.start(p.unit)
	}
}

func (m *manager) copyLog(p *process, log int) {
	defer func() { _ = unix.Close(log) }()
	buffer := make([]byte, os.Getpagesize())
	for {
		waiting := []unix.PollFd{{Fd: int32(log), Events: unix.POLLIN}}
		if _, err := unix.Poll(waiting, -1); err != nil {
			continue
		}
		if waiting[0].Revents&unix.POLLIN == 0 {
			return
		}
		if p.unit.Counted && m.linesLeft.Add(-1) == 0 {
			_ = logCall("killed", p.unit.Name)
			if m.cutsPower.Load() {
				m.cutPower()
			}
			p.stop()
		}
		if n, err := unix.Read(log, buffer); err == nil {
			_ = appendLine(p.unit.Log, strings.TrimSuffix(string(buffer[:n]), "\n"))
		}
	}
}
