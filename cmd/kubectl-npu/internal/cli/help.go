package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// usage is the help below a command's description. cobra's own would sort our flags in among kubectl's twenty.
func usage(command *cobra.Command, connection *pflag.FlagSet) string {
	var text strings.Builder
	section := func(title, body string) {
		if body != "" {
			fmt.Fprintf(&text, "\n%s:\n%s\n", title, strings.TrimRight(body, "\n"))
		}
	}
	withoutConnection := func(flags *pflag.FlagSet) string {
		kept := pflag.NewFlagSet("", pflag.ContinueOnError)
		flags.VisitAll(func(flag *pflag.Flag) {
			if connection.Lookup(flag.Name) == nil {
				kept.AddFlag(flag)
			}
		})
		return kept.FlagUsages()
	}
	line := command.UseLine()
	var subcommands strings.Builder
	for _, sub := range command.Commands() {
		if sub.IsAvailableCommand() || sub.Name() == "help" {
			line = command.CommandPath() + " [command]"
			fmt.Fprintf(&subcommands, "  %-*s %s\n", sub.NamePadding(), sub.Name(), sub.Short)
		}
	}
	section("Usage", "  "+line)
	section("Examples", command.Example)
	section("Available Commands", subcommands.String())
	section("Flags", withoutConnection(command.LocalFlags()))
	section("Global Flags", withoutConnection(command.InheritedFlags()))
	section("Connection Flags, as for kubectl", connection.FlagUsages())
	if command.HasAvailableSubCommands() {
		fmt.Fprintf(&text, "\nUse \"%s [command] --help\" for more information about a command.\n", command.CommandPath())
	}
	return strings.TrimPrefix(text.String(), "\n")
}
