package containerdconf

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
)

// Table is a TOML table. containerd's settings differ by release and plugin, and
// all of them have to be carried and compared, so they have no struct.
type Table map[string]any

// NewestVersion is the newest configuration version that this package knows.
const NewestVersion = 4

// Parse reads a configuration.
func Parse(text string) (Table, error) {
	table := map[string]any{}
	data, err := asUTF8(text)
	if err == nil {
		err = toml.Unmarshal(data, &table)
	}
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := located.Position()
		return nil, fmt.Errorf("line %d: %w", line, err)
	}
	return table, err
}

// asUTF8 clears away what containerd 1.x accepts and TOML does not: a byte order mark,
// and comments in other encodings. Offsets change, but line numbers do not.
func asUTF8(text string) ([]byte, error) { return unicode.UTF8BOM.NewDecoder().Bytes([]byte(text)) }

// Table returns the table at a path, or nil.
func (t Table) Table(path ...string) Table {
	for _, key := range path {
		t, _ = t[key].(map[string]any)
	}
	return t
}

// Text returns a string value, or "".
func (t Table) Text(key string) string {
	value, _ := t[key].(string)
	return value
}

// Spellings lists the keys that differ from a name in letter case at most, in order.
// containerd reads a handler's options under any of them.
func (t Table) Spellings(name string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t)), func(key string) bool { return !strings.EqualFold(key, name) })
}

// Option returns the value of the last spelling of a name that is not empty, or nil.
func (t Table) Option(name string) (value any) {
	for _, key := range t.Spellings(name) {
		if !isEmpty(reflect.ValueOf(t[key])) {
			value = t[key]
		}
	}
	return value
}

// Version is the declared version, or otherwise the one given.
func (t Table) Version(otherwise int) int {
	if version, ok := t["version"].(int64); ok && version > 0 {
		return int(version)
	}
	return otherwise
}

// List returns the strings in an array value.
func (t Table) List(key string) (list []string) {
	items, _ := t[key].([]any)
	for _, item := range items {
		if text, ok := item.(string); ok {
			list = append(list, text)
		}
	}
	return list
}

// Section is the path of the table that holds the handlers and names the default.
func Section(version int) []string {
	switch version {
	case 1:
		return []string{"plugins", "cri", "containerd"}
	case 2:
		return []string{"plugins", "io.containerd.grpc.v1.cri", "containerd"}
	}
	return []string{"plugins", "io.containerd.cri.v1.runtime", "containerd"}
}

// Keys of Section's table.
const (
	KeyDefault  = "default_runtime_name"
	KeyHandlers = "runtimes"
)

// Pruned returns a deep copy without empty values, which mean the same as none.
func (t Table) Pruned() Table {
	pruned := Table{}
	for key, value := range t {
		if table, ok := value.(map[string]any); ok {
			value = map[string]any(Table(table).Pruned())
		}
		if !isEmpty(reflect.ValueOf(value)) {
			pruned[key] = value
		}
	}
	return pruned
}

func isEmpty(v reflect.Value) bool {
	if v.Kind() == reflect.Map || v.Kind() == reflect.Slice {
		return v.Len() == 0
	}
	return !v.IsValid() || v.IsZero()
}

// Differences lists the keys whose values differ, empty ones aside. It gives no
// values, as those can be passwords.
func Differences(a, b Table) []string { return differences(a.Pruned(), b.Pruned(), nil) }

func differences(a, b Table, path []string) (found []string) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		below := append(slices.Clone(path), key)
		if a.Table(key) != nil && b.Table(key) != nil {
			found = append(found, differences(a.Table(key), b.Table(key), below)...)
		} else if fmt.Sprintf("%#v", a[key]) != fmt.Sprintf("%#v", b[key]) {
			found = append(found, dotted(below))
		}
	}
	return found
}
