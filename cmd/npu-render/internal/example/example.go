// Package example turns what a user asks of `npu-render example` into a workload.
package example

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/workload"
)

var kinds = map[string]workload.Kind{
	"pod": workload.Pod, "deployment": workload.Deployment, "volcano-job": workload.VolcanoJob, "ascendjob": workload.AscendJob,
}

// Kinds lists the values of Wish.Kind, the default first.
func Kinds() []string { return []string{"pod", "deployment", "volcano-job", "ascendjob"} }

// Wish is what the user asked for. Pool, Chip, Resource, Cards and Image may be unset.
type Wish struct {
	Kind, Pool, Resource, Image string
	Chip                        ascend.Chip
	Nodes, Cards                int
}

// Write returns the manifest.
func Write(stack workload.Stack, wish Wish) ([]byte, error) {
	pool, err := choosePool(stack, wish.Pool)
	if err != nil {
		return nil, err
	}
	// Each kind has its own name: the trainer gives no pods to an AscendJob that is named like a Deployment or a Volcano Job.
	e := workload.Example{
		Kind: kinds[wish.Kind], Name: "npu-" + wish.Kind, Pool: pool, Nodes: wish.Nodes, Cards: wish.Cards, Image: wish.Image,
		Command: []string{"npu-smi", "info"}, ChipIsAssumed: pool.Chip == "", Preloads: true,
	}
	if e.Kind == workload.Deployment {
		e.Command = []string{"sh", "-c", "npu-smi info && sleep infinity"}
	}
	if e.Pool.Chip, err = chooseChip(stack, pool, wish.Chip); err != nil {
		return nil, err
	}
	e.Resource = chooseResource(e.Pool, wish.Resource)
	manifest, err := stack.Write(e)
	if err != nil {
		return nil, err
	}
	heading := fmt.Sprintf("# For pool %s, under MindCluster %s.\n", pool.Name, stack.Release)
	if len(stack.ChipsOf(pool)) > 1 && wish.Chip == "" {
		heading += fmt.Sprintf("# The pool names no chip, so this assumes the %s. --chip chooses another.\n", e.Pool.Chip)
	}
	return append([]byte(heading), manifest...), nil
}

// choosePool takes the only named pool, or else the only pool, if the user names none.
func choosePool(stack workload.Stack, name string) (workload.Pool, error) {
	var names []string
	var described []workload.Pool
	for _, pool := range stack.Pools {
		names = append(names, pool.Name)
		if !pool.CatchAll || pool.Chip != "" || len(stack.Pools) == 1 {
			described = append(described, pool)
		}
	}
	pool, found := stack.Pool(name)
	switch {
	case found:
		return pool, nil
	case len(names) == 0:
		return pool, errors.New("the policy has no pool that takes nodes")
	case name != "":
		return pool, fmt.Errorf("the policy has no pool %q that takes nodes; it has %s", name, strings.Join(names, ", "))
	case len(described) == 1:
		return described[0], nil
	}
	return pool, fmt.Errorf("the policy has several pools; name one of %s with --pool", strings.Join(names, ", "))
}

// chooseResource takes a slice where the pool has some. The user may leave out the vendor's prefix.
func chooseResource(pool workload.Pool, wished string) string {
	if wished != "" {
		return ascend.ResourcePrefix + strings.TrimPrefix(wished, ascend.ResourcePrefix)
	}
	for _, name := range pool.Resources(pool.Chip) {
		if ascend.SliceOf(name) != "" {
			return name
		}
	}
	return ""
}

func chooseChip(stack workload.Stack, pool workload.Pool, wished ascend.Chip) (ascend.Chip, error) {
	possible := stack.ChipsOf(pool)
	switch {
	case wished != "" && !slices.Contains(possible, wished):
		return "", fmt.Errorf("no node of pool %s has the %s", pool.Name, wished)
	case wished != "":
		return wished, nil
	}
	// The pool's way of sharing may work on one chip only.
	commonest := []ascend.Chip{ascend.Chip910B, ascend.Chip310P, ascend.ChipA3}
	for _, chip := range slices.Concat(commonest, possible) {
		if slices.Contains(possible, chip) && pool.Offer.On(chip) == pool.Offer {
			return chip, nil
		}
	}
	return cmp.Or(possible...), nil
}
