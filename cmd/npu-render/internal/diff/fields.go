package diff

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// compareValues lists the differences between two decoded JSON values. It
// enters mappings, and lists whose entries have names.
func compareValues(path string, was, is any) []Field {
	if reflect.DeepEqual(was, is) {
		return nil
	}
	oldMap, wasMap := was.(map[string]any)
	newMap, isMap := is.(map[string]any)
	// A mapping that appears or goes as a whole is shown by its members too.
	oldFits, newFits := wasMap || was == nil, isMap || is == nil
	if oldFits && newFits && len(oldMap)+len(newMap) > 0 {
		var fields []Field
		for _, key := range union(slices.Sorted(maps.Keys(oldMap)), slices.Sorted(maps.Keys(newMap))) {
			fields = append(fields, compareValues(child(path, key), oldMap[key], newMap[key])...)
		}
		return fields
	}
	oldNames, oldEntries, wasNamed := byName(was)
	newNames, newEntries, isNamed := byName(is)
	if !wasNamed || !isNamed {
		return []Field{{path, encode(was), encode(is)}}
	}
	var fields []Field
	for _, name := range union(oldNames, newNames) {
		at, before, after := path+"["+name+"]", oldEntries[name], newEntries[name]
		if before == nil || after == nil {
			fields = append(fields, Field{at, encode(before), encode(after)})
		} else {
			fields = append(fields, compareValues(at, before, after)...)
		}
	}
	oldNames = slices.DeleteFunc(oldNames, func(name string) bool { return newEntries[name] == nil })
	newNames = slices.DeleteFunc(newNames, func(name string) bool { return oldEntries[name] == nil })
	if !slices.Equal(oldNames, newNames) {
		fields = append(fields, Field{path + orderSuffix, encode(oldNames), encode(newNames)})
	}
	return fields
}

// orderSuffix ends the path of a list whose entries changed places.
const orderSuffix = " (order)"

// byName indexes a list whose entries each have a name of their own. For a
// mount that is its path, because one volume can be mounted twice.
func byName(value any) (names []string, entries map[string]any, ok bool) {
	list, isList := value.([]any)
	entries = make(map[string]any, len(list))
	for _, entry := range list {
		members, _ := entry.(map[string]any)
		name, _ := members["mountPath"].(string)
		if name == "" {
			name, _ = members["name"].(string)
		}
		if name == "" || entries[name] != nil {
			return nil, nil, false
		}
		names, entries[name] = append(names, name), entry
	}
	return names, entries, isList || value == nil
}

// union is a, then whatever b adds.
func union(a, b []string) []string {
	seen := make(map[string]bool, len(a)+len(b))
	return slices.DeleteFunc(slices.Concat(a, b), func(key string) bool {
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

func child(path, key string) string {
	if strings.ContainsAny(key, "./[] ") {
		return path + "[" + key + "]"
	}
	return strings.TrimPrefix(path+"."+key, ".")
}

func encode(value any) json.RawMessage {
	if value == nil {
		return nil
	}
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	// The value was decoded from JSON, so it can be encoded.
	_ = encoder.Encode(value)
	return bytes.TrimSpace(b.Bytes())
}

// below reports whether path is root or lies under it.
func below(path, root string) bool {
	rest, hasRoot := strings.CutPrefix(path, root)
	atBoundary := rest == "" || strings.ContainsAny(rest[:1], ".[ ")
	return hasRoot && atBoundary
}
