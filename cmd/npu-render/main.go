// Command npu-render turns an NPUClusterPolicy into the manifests of the Ascend stack.
package main

import (
	"os"

	"github.com/npu-render/npu-render/cmd/npu-render/internal/cli"
)

func main() {
	os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
