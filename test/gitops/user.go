// Package gitops runs the built npu-render under the programs that host it,
// on copies of the overlays. The hosts with heavy libraries have a module each,
// below this directory.
package gitops

import (
	"bytes"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

// User is someone with a home directory of their own, npu-render on PATH, and a
// copy of overlays/ as their working directory.
type User struct {
	t *testing.T
	// Dir is the working directory.
	Dir string
	// Bin comes first on PATH.
	Bin string
	// Env is the whole environment. A later entry wins.
	Env []string
}

// NewUser makes a user, who has the named programs on PATH as well.
func NewUser(t *testing.T, programs ...string) *User {
	t.Helper()
	home := t.TempDir()
	u := &User{t: t, Dir: filepath.Join(home, "my work"), Bin: filepath.Join(home, "bin")}
	u.Env = []string{"HOME=" + home, "PATH=" + u.Bin + string(os.PathListSeparator) + os.Getenv("PATH")}
	u.Must(os.Mkdir(u.Bin, 0o755))
	u.Must(os.Symlink(testtool.Program(t, "npu-render"), filepath.Join(u.Bin, "npu-render")))
	for _, name := range programs {
		u.Must(os.Symlink(testtool.Require(t, name), filepath.Join(u.Bin, name)))
	}
	u.Must(os.CopyFS(u.Dir, os.DirFS(testtool.Root(t, "overlays"))))

	// Some builds of kubectl ask the cluster for its version before any command, and
	// with no kubeconfig they would try whatever listens on port 8080.
	nothing := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(nothing.Close)
	u.Write("../.kube/config", "apiVersion: v1\nkind: Config\ncurrent-context: none\n"+
		"contexts: [{name: none, context: {cluster: none}}]\nclusters: [{name: none, cluster: {server: '"+nothing.URL+"'}}]\n")
	return u
}

// NewReleaseUser makes a user whose npu-render is from a release. Their working directory is a
// clone with nothing in it, whose remote is at RemoteURL. What they push goes to ~/remote.
func NewReleaseUser(t *testing.T, programs ...string) *User {
	t.Helper()
	u := NewUser(t, append(programs, "git")...)
	u.Must(os.Remove(filepath.Join(u.Bin, "npu-render")))
	u.Must(os.Symlink(testtool.ReleasedProgram(t, "npu-render"), filepath.Join(u.Bin, "npu-render")))
	u.Run(`rm -r ./*; git config --global user.name Test; git config --global user.email test@example.com
		git config --global push.default current; git init -qb main; git init -q --bare -b main ~/remote
		git remote add origin ` + RemoteURL + `; git remote set-url --push origin ~/remote`)
	return u
}

// RemoteURL is the address of a NewReleaseUser's repository. No server has it.
const RemoteURL = "https://git.example.com/platform/fleet.git"

// CloneProject gives the user a copy of this checkout and Go, in place of npu-render, which they will build
// for this machine's platform. Only Go's caches and settings are this machine's.
func (u *User) CloneProject(dir string) {
	u.t.Helper()
	u.Must(os.Remove(filepath.Join(u.Bin, "npu-render")))
	for _, name := range []string{"GOCACHE", "GOMODCACHE", "GOPROXY", "GOFLAGS", "CGO_ENABLED"} {
		value, err := exec.Command("go", "env", name).Output()
		u.Must(err)
		u.Env = append(u.Env, name+"="+strings.TrimSpace(string(value)))
	}
	u.Env = append(u.Env, "GOBIN="+u.Bin, "PLATFORMS=linux/"+runtime.GOARCH)
	u.Must(exec.Command(testtool.Root(u.t, "internal", "tools", "copy-checkout.sh"), dir).Run())
}

// Must ends the test on an error.
func (u *User) Must(err error) {
	u.t.Helper()
	testtool.Must(u.t, err)
}

func (u *User) shell(script string) (stdout, stderr string, err error) {
	var out, diagnostics bytes.Buffer
	cmd := exec.CommandContext(u.t.Context(), "bash", "-e", "-o", "pipefail", "-c", script)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = u.Dir, u.Env, &out, &diagnostics
	err = cmd.Run()
	return out.String(), diagnostics.String(), err
}

// Run runs a shell script that must succeed, and returns its standard output.
func (u *User) Run(script string) string {
	u.t.Helper()
	stdout, stderr, err := u.shell(script)
	if err != nil {
		u.t.Fatalf("%s: %v\n%s", script, err, stderr)
	}
	return stdout
}

// Fails runs a shell script that must exit with status, print nothing on standard
// output, and print each of want on standard error.
func (u *User) Fails(status int, script string, want ...string) {
	u.t.Helper()
	stdout, stderr, err := u.shell(script)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != status || stdout != "" {
		u.t.Errorf("%s: got %v and %d bytes of output, want exit status %d and none\n%s", script, err, len(stdout), status, stderr)
	}
	for _, text := range want {
		if !strings.Contains(stderr, text) {
			u.t.Errorf("%s: standard error lacks %q:\n%s", script, text, stderr)
		}
	}
}

// Read returns a file of the working directory.
func (u *User) Read(path string) string {
	u.t.Helper()
	return testtool.ReadFile(u.t, filepath.Join(u.Dir, path))
}

// Write writes a file of the working directory.
func (u *User) Write(path, text string) {
	u.t.Helper()
	u.Must(os.MkdirAll(filepath.Dir(filepath.Join(u.Dir, path)), 0o755))
	u.Must(os.WriteFile(filepath.Join(u.Dir, path), []byte(text), 0o644))
}

// standIn puts a script on PATH, in place of a program.
func (u *User) standIn(program, script string) {
	u.t.Helper()
	u.Must(os.WriteFile(filepath.Join(u.Bin, program), []byte(script), 0o755))
}

// snapshot lists all that is in a directory, with the files' checksums, and without Git's own files.
func (u *User) snapshot(dir string) string {
	u.t.Helper()
	return u.Run("cd " + dir + "; { find . -name .git -prune -o -print; find . -name .git -prune -o -type f -exec cksum {} +; } | sort")
}

// Append adds text to a file of the working directory.
func (u *User) Append(path, text string) {
	u.t.Helper()
	u.Write(path, u.Read(path)+text)
}
