package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"mvdan.cc/sh/v3/syntax"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

// writeEnvironment returns the shell command that points a terminal at the demo.
func (d demo) writeEnvironment() (command string, err error) {
	kubectl, err := testtool.Find("kubectl")
	if err != nil {
		return "", err
	}
	quote := func(word string) string {
		quoted, quoteErr := syntax.Quote(word, syntax.LangPOSIX)
		err = errors.Join(err, quoteErr)
		return quoted
	}
	file := filepath.Join(d.Dir, "env")
	script := fmt.Sprintf("export DEMO=%s KUBECONFIG=%s\nexport KUBECACHEDIR=\"$DEMO/cache\" PATH=%s:\"$PATH\":%s\n",
		quote(d.Dir), quote(d.Kubeconfig), quote(d.bin), quote(filepath.Dir(kubectl)))
	command = ". " + quote(file)
	return command, errors.Join(err, os.WriteFile(file, []byte(script), 0o600))
}
