package driver

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
)

// account is the user and group that the installer demands. It looks for them in the local files only.
const account = "HwHiAiUser"

// shell is the account's, as in Huawei's guide: one of their two installers runs su - USER -c. The account gets no password.
const shell = "/bin/bash"

// The fields of a line of /etc/passwd, and of /etc/group.
const (
	userGID, userShell    = 3, 6
	groupGID, groupMember = 2, 3
)

// localEntry returns the fields of the account's line in /etc/passwd or /etc/group, or nil. It pads a short line.
func localEntry(h host.Host, database string) []string {
	text, _ := os.ReadFile(h.Local("/etc/" + database))
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, account+":") {
			return append(strings.Split(strings.TrimSpace(line), ":"), make([]string, userShell)...)
		}
	}
	return nil
}

// findEntry is localEntry, and refuses an entry that only a directory service has: groupadd and useradd would not add it.
func findEntry(ctx context.Context, h host.Host, database string) ([]string, error) {
	if fields := localEntry(h, database); fields != nil {
		return fields, nil
	}
	if _, err := h.Run(ctx, host.Command{Argv: []string{"getent", database, account}, Timeout: time.Minute}); err != nil {
		return nil, nil
	}
	return nil, step.Waitf("%[1]s comes from a directory service, but the installer reads only /etc/%[2]s; "+
		"run on the node: getent %[2]s %[1]s >> /etc/%[2]s", account, database)
}

// accountCommands returns the commands that give the host the account, as the installer wants it.
func accountCommands(ctx context.Context, h host.Host) (commands [][]string, err error) {
	group, err := findEntry(ctx, h, "group")
	if err != nil {
		return nil, err
	}
	user, err := findEntry(ctx, h, "passwd")
	if err != nil {
		return nil, err
	}
	if group == nil {
		commands = append(commands, []string{"groupadd", account})
	}
	switch {
	case user == nil:
		commands = append(commands, []string{"useradd", "--gid", account, "--create-home", "--shell", shell, account})
	case group == nil || !isMember(user, group):
		commands = append(commands, []string{"usermod", "--append", "--groups", account, account})
	}
	return commands, nil
}

func isMember(user, group []string) bool {
	return user[userGID] == group[groupGID] || slices.Contains(strings.Split(group[groupMember], ","), account)
}

// shellHint is for the message of an installer that has failed. It is empty if the account has a shell.
func shellHint(h host.Host) string {
	user := localEntry(h, "passwd")
	if user == nil || !slices.Contains([]string{"nologin", "false"}, path.Base(user[userShell])) {
		return ""
	}
	return ". Some installers need " + account + " to have a shell: usermod --shell " + shell + " " + account
}
