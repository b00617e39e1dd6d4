package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/internal/policyfile"
)

const argoPolicyParameter = "npu-policy"

// The image has no shell, so what other plugins do in a script is done here.
func newArgoCD() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "argocd",
		Short: "The commands of the Argo CD plugin",
		Long: `The commands that Argo CD's plugin sidecar runs in an Application's source path.
They read the parameters npu-policy and strict from $ARGOCD_APP_PARAMETERS.`,
		Example: "  npu-render argocd generate",
		// Help on standard output with exit code 0 would count as a match.
		RunE: func(*cobra.Command, []string) error { return exit.Usagef("give discover or generate") },
	}
	cmd.AddCommand(&cobra.Command{
		Use:     "discover",
		Short:   "Print the plugin's name if the Application is for it",
		Example: "  npu-render argocd discover",
		Args:    cobra.NoArgs,
		RunE:    argoDiscover,
	}, &cobra.Command{
		Use:     "generate",
		Short:   "Print the Application's manifests",
		Example: `  ARGOCD_APP_PARAMETERS='[{"name":"strict","string":"true"}]' npu-render argocd generate`,
		Args:    cobra.NoArgs,
		RunE:    argoGenerate,
	})
	return cmd
}

type argoParameter struct {
	Name   string  `json:"name"`
	String *string `json:"string"`
}

func argoParameters() (parameters []argoParameter, err error) {
	if err := json.Unmarshal([]byte(cmp.Or(os.Getenv("ARGOCD_APP_PARAMETERS"), "null")), &parameters); err != nil {
		return nil, fmt.Errorf("reading $ARGOCD_APP_PARAMETERS: %w", err)
	}
	return parameters, nil
}

// argoDiscover looks only at names. A broken policy must still match: otherwise
// Argo CD would read the directory as plain manifests, and prune the stack.
func argoDiscover(cmd *cobra.Command, _ []string) error {
	parameters, err := argoParameters()
	if err != nil {
		return err
	}
	if _, err := os.Lstat(policyfile.Name); err == nil ||
		slices.ContainsFunc(parameters, func(p argoParameter) bool { return p.Name == argoPolicyParameter }) {
		_, err := fmt.Fprintln(cmd.OutOrStdout(), "npu-render")
		return err
	}
	return nil
}

func argoGenerate(cmd *cobra.Command, _ []string) error {
	parameters, err := argoParameters()
	if err != nil {
		return err
	}
	var r renderer
	source := "."
	for _, p := range parameters {
		switch {
		case p.Name != argoPolicyParameter && p.Name != "strict":
			return fmt.Errorf("unknown parameter %q; the plugin has %s and strict", p.Name, argoPolicyParameter)
		case p.String == nil:
			return fmt.Errorf("the parameter %s takes a string", p.Name)
		case p.Name == "strict":
			if r.strict, err = strconv.ParseBool(*p.String); err != nil {
				return fmt.Errorf("the parameter strict is %q; it must be true or false", *p.String)
			}
		case !filepath.IsLocal(*p.String):
			return fmt.Errorf("the parameter %s is %q; it must be a path within the source path", p.Name, *p.String)
		default:
			source = *p.String
		}
	}
	result, err := r.render(cmd, source)
	if err != nil {
		return err
	}
	return result.WriteStream(cmd.OutOrStdout())
}
