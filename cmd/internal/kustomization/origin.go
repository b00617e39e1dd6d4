package kustomization

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// place is a position in a file. Line and column count from 1.
type place struct {
	file         string
	line, column int
}

// origin is a YAML value with the place where each part of it was written.
// Its methods that only read accept nil, which stands for an absent value.
type origin struct {
	place
	scalar  string
	members map[string]*origin
	items   []*origin
	isList  bool
}

// originOf converts a node. A member's place is that of its key, as in a policy file.
func originOf(n *yaml.Node, at place, placeOf func(*yaml.Node) place) *origin {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	o := &origin{place: at, scalar: n.Value, isList: n.Kind == yaml.SequenceNode}
	switch n.Kind {
	case yaml.SequenceNode:
		for _, item := range n.Content {
			o.items = append(o.items, originOf(item, placeOf(item), placeOf))
		}
	case yaml.MappingNode:
		o.members = map[string]*origin{}
		for pair := range slices.Chunk(n.Content, 2) {
			o.members[pair[0].Value] = originOf(pair[1], placeOf(pair[0]), placeOf)
		}
	}
	return o
}

// at follows keys and list indexes.
func (o *origin) at(path ...string) *origin {
	if o == nil || len(path) == 0 {
		return o
	}
	if i, err := strconv.Atoi(path[0]); err == nil && i >= 0 && i < len(o.items) {
		return o.items[i].at(path[1:]...)
	}
	return o.members[path[0]].at(path[1:]...)
}

func (o *origin) text() string {
	if o == nil {
		return ""
	}
	return o.scalar
}

func (o *origin) entries() []*origin {
	if o == nil {
		return nil
	}
	return o.items
}

// merge applies a merge patch: mappings are merged, and all else is replaced.
func (o *origin) merge(patch *origin) {
	for key, value := range patch.members {
		if own := o.members[key]; own != nil && own.members != nil && value.members != nil {
			own.merge(value)
		} else {
			o.members[key] = value
		}
	}
}

// applyJSONPatch applies one operation of RFC 6902.
func (o *origin) applyJSONPatch(operation *origin) {
	path, from := pointer(operation.at("path").text()), pointer(operation.at("from").text())
	switch operation.at("op").text() {
	case "add":
		o.insert(path, operation.at("value"))
	case "replace":
		o.remove(path)
		o.insert(path, operation.at("value"))
	case "remove":
		o.remove(path)
	case "copy":
		o.insert(path, &origin{place: operation.place})
	case "move":
		o.insert(path, o.remove(from))
	}
}

// pointer splits a JSON pointer into one step or more.
func pointer(text string) []string {
	steps := strings.Split(strings.TrimPrefix(text, "/"), "/")
	for i, step := range steps {
		steps[i] = strings.NewReplacer("~1", "/", "~0", "~").Replace(step)
	}
	return steps
}

func (o *origin) insert(path []string, value *origin) {
	parent, last := o.at(path[:len(path)-1]...), path[len(path)-1]
	switch {
	case parent == nil || value == nil:
	case parent.isList:
		i, err := strconv.Atoi(last)
		if err != nil || i < 0 || i > len(parent.items) {
			i = len(parent.items) // "-" is the end.
		}
		parent.items = slices.Insert(parent.items, i, value)
	case parent.members != nil:
		parent.members[last] = value
	}
}

func (o *origin) remove(path []string) *origin {
	parent, removed := o.at(path[:len(path)-1]...), o.at(path...)
	if removed != nil {
		parent.items = slices.DeleteFunc(parent.items, func(item *origin) bool { return item == removed })
		delete(parent.members, path[len(path)-1])
	}
	return removed
}

// places is keyed by a field's path in lower case, with a dot before every key and index.
type places map[string]place

func (p places) add(path string, o *origin) {
	p[path] = o.place
	for _, key := range slices.Sorted(maps.Keys(o.members)) {
		p.add(path+"."+strings.ToLower(key), o.members[key])
	}
	for i, item := range o.items {
		p.add(path+"."+strconv.Itoa(i), item)
	}
}

// nearest finds a finding's field, or else the nearest field above it.
func (p places) nearest(field string) place {
	path := "." + strings.NewReplacer("[", ".", "]", "").Replace(strings.ToLower(field))
	for {
		if at, found := p[path]; found {
			return at
		}
		path = path[:strings.LastIndex(path, ".")]
	}
}
