package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/test/rig/testnode/wire"
)

// entry returns the fields of a name's line in a file like /etc/passwd, or nil.
func entry(file, name string) []string {
	text, _ := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, name+":") {
			return strings.Split(strings.TrimSpace(line), ":")
		}
	}
	return nil
}

// lookUp asks the local file and then the directory service, as the C library does.
func lookUp(database, name string) []string {
	if fields := entry("/etc/"+database, name); fields != nil {
		return fields
	}
	return entry(wire.Directory+"/"+database, name)
}

// valueOf returns the argument that follows a flag.
func valueOf(args []string, flag string) string {
	if i := slices.Index(args, flag); i >= 0 {
		return args[i+1]
	}
	return ""
}

func accounts(program string, args []string) error {
	name := args[len(args)-1]
	switch program {
	case "getent":
		fields := lookUp(args[0], name)
		if fields == nil {
			return exitCode(2)
		}
		fmt.Println(strings.Join(fields, ":"))
		return nil
	case "groupadd":
		return addAccount(program, "group", name, ":x:1000:")
	case "useradd":
		return addAccount(program, "passwd", name, ":x:1000:1000::/home/"+name+":"+cmp.Or(valueOf(args, "--shell"), "/bin/sh"))
	}
	file, fields, value := "/etc/passwd", entry("/etc/passwd", name), valueOf(args, "--shell")
	if group := valueOf(args, "--groups"); group != "" {
		file, fields, value = "/etc/group", entry("/etc/group", group), name
	}
	text, err := os.ReadFile(file)
	if err != nil || fields == nil {
		return fmt.Errorf("no such entry in %s", file)
	}
	old := strings.Join(fields, ":")
	fields[len(fields)-1] = value // The shell and the members are each the last field.
	return errors.Join(logCall(program, name), write(file, strings.Replace(string(text), old, strings.Join(fields, ":"), 1)))
}

func addAccount(program, database, name, rest string) error {
	if lookUp(database, name) != nil {
		return fmt.Errorf("%s already exists", name)
	}
	return errors.Join(logCall(program, name), appendLine("/etc/"+database, name+rest))
}
