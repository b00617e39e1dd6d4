package cmdline

import (
	"errors"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"mvdan.cc/sh/v3/syntax"

	"github.com/npu-render/npu-render/fn/internal/release"
)

// These private-use characters stand around the name of a variable that has a value only in the pod.
const referenceStart, referenceEnd = "\ue001", "\ue002"

// preparations are the commands of a script that the rendered pods make needless: those run
// as the program's user, in a log directory that is ready.
var preparations = []string{"umask", "set", "mkdir", "touch", "chown", "chmod", "useradd", "groupadd", "usermod"}

// Portable returns the flags that start a container's program in the same way without a shell.
// Their values are spelt for the kubelet. The error says why no flags can do that.
func Portable(c corev1.Container, program *release.Program, version release.Version) ([]Written, error) {
	c.Env = slices.Clone(c.Env)
	for i, variable := range c.Env {
		if variable.ValueFrom != nil {
			c.Env[i] = corev1.EnvVar{Name: variable.Name, Value: referenceStart + variable.Name + referenceEnd}
		}
	}
	line, err := Read(&c, program, version)
	if err != nil {
		return nil, err
	}
	if script, isScript := Script(&c); isScript && !onlyPrepares(script, program.Binary) {
		return nil, errors.New("its script does more than start the program")
	}
	asReferences := strings.NewReplacer(referenceStart, "$(", referenceEnd, ")")
	for i, flag := range line.Written {
		if strings.Contains(flag.Value, unknown) || strings.Contains(flag.Name, referenceStart) {
			return nil, errors.New("it has an argument that is known only at run time")
		}
		line.Written[i].Value = asReferences.Replace(Escape(flag.Value))
	}
	return line.Written, nil
}

// onlyPrepares reports whether a script does nothing that matters besides calling the program.
func onlyPrepares(script, binary string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return false
	}
	harmless := true
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Assign:
			harmless = false
		case *syntax.Redirect:
			writesNoFile := n.Op == syntax.DplOut || n.Word.Lit() == "/dev/null"
			harmless = harmless && writesNoFile
		case *syntax.CmdSubst:
			// The kubelet has replaced $(NAME) before the shell reads it. Any other makes a value unknown.
			return false
		case *syntax.CallExpr:
			if len(n.Args) > 0 {
				name := path.Base(n.Args[0].Lit())
				expected := name == binary || name == "exec" || slices.Contains(preparations, name)
				harmless = harmless && expected
			}
		}
		return harmless
	})
	return harmless
}
