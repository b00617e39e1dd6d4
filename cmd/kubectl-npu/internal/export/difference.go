package export

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
)

// difference returns the operations that turn one piece of decoded JSON into another.
func difference(path string, from, to any) []operation {
	if reflect.DeepEqual(from, to) {
		return nil
	}
	fromMap, wasMap := from.(map[string]any)
	toMap, isMap := to.(map[string]any)
	if wasMap && isMap {
		return mapDifference(path, fromMap, toMap)
	}
	fromList, wasList := from.([]any)
	toList, isList := to.([]any)
	if wasList && isList {
		return listDifference(path, fromList, toList)
	}
	replace := add(path, to)
	replace.Op = "replace"
	return []operation{replace}
}

func mapDifference(path string, from, to map[string]any) []operation {
	var operations []operation
	for _, key := range slices.Sorted(maps.Keys(from)) {
		if _, stays := to[key]; !stays {
			operations = append(operations, remove(below(path, key)))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(to)) {
		if was, had := from[key]; had {
			operations = append(operations, difference(below(path, key), was, to[key])...)
		} else {
			operations = append(operations, add(below(path, key), to[key]))
		}
	}
	return operations
}

// listDifference follows the items that are equal or have the same name, and adds and removes the others.
func listDifference(path string, from, to []any) []operation {
	var operations []operation
	for i, item := range to {
		at := below(path, strconv.Itoa(i))
		found := slices.IndexFunc(from, func(was any) bool { return sameItem(was, item) })
		if found < 0 {
			operations = append(operations, add(at, item))
			continue
		}
		for range found {
			operations = append(operations, remove(at))
		}
		operations = append(operations, difference(at, from[found], item)...)
		from = from[found+1:]
	}
	for range from {
		operations = append(operations, remove(below(path, strconv.Itoa(len(to)))))
	}
	return operations
}

func sameItem(a, b any) bool {
	first, _ := a.(map[string]any)
	second, _ := b.(map[string]any)
	name, named := first["name"].(string)
	sameName := named && name == second["name"]
	return sameName || reflect.DeepEqual(a, b)
}
