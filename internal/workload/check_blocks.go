package workload

import (
	"math/bits"
	"strconv"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/version"
	"github.com/npu-render/npu-render/internal/ascend/wiring"
)

// checkBlocks checks how a job is divided among super pods.
func (c *checker) checkBlocks(l wiring.Scheme) {
	total, at := c.Total(c.stack), c.annotationAt(ascend.SuperPodBlockAnnotation)
	block := c.block(ascend.SuperPodBlockAnnotation, total)
	if block == 0 && version.From("7.3.0").Before("26.0.0").Has(c.stack.Release) {
		block = total
	}
	_, pods := c.Pods()
	nodes := max(block/l.NodeChips, 1)
	dividesIntoNodes := block > 0 && block%l.NodeChips == 0 && total%block == 0
	switch {
	case total <= 0:
	case block <= 0:
		c.report(problem(BadCount, at, "the block %q is not a positive number of chips", c.job.Annotations[ascend.SuperPodBlockAnnotation]).
			fix("Write %d, to keep the whole job in one super pod.", total))
	case pods == 1 && block != total:
		c.report(problem(BadCount, at, "the block of a job with one pod must be its %d chips, not %d", total, block).fix("Write %d.", total))
	case pods > 1 && !dividesIntoNodes:
		c.report(problem(BadCount, at, "a block of %d chips is not whole nodes of %d into which the job's %d divide", block, l.NodeChips, total).
			fix("Write a multiple of %d that divides %d.", l.NodeChips, total))
	case c.stack.SuperPodSize > 0 && nodes > c.stack.SuperPodSize:
		c.report(problem(BadCount, at, "a block of %d chips takes %d nodes, and a super pod has %d", block, nodes, c.stack.SuperPodSize).
			fix("Write a smaller block, or raise super-pod-size in the policy's vcscheduler.arguments."))
	case l.Racks:
		c.checkRackBlock(l, nodes)
	}
}

// block reads a number of chips from an annotation. As for the scheduler, any other text is 0.
func (c *checker) block(annotation string, byDefault int) int {
	text, set := c.job.Annotations[annotation]
	if !set {
		return byDefault
	}
	chips, _ := strconv.Atoi(text)
	return chips
}

func (c *checker) checkRackBlock(l wiring.Scheme, superPodNodes int) {
	const rackChips = 64
	block := c.block(ascend.RackBlockAnnotation, l.NodeChips)
	at := c.annotationAt(ascend.RackBlockAnnotation)
	switch {
	case block < 1, block > rackChips, bits.OnesCount(uint(block)) != 1:
		c.report(problem(BadCount, at, "the rack block %q is not a power of two up to %d",
			c.job.Annotations[ascend.RackBlockAnnotation], rackChips).fix("Write 8, 16, 32 or 64."))
	case superPodNodes%max(block/l.NodeChips, 1) != 0:
		c.report(problem(BadCount, at, "rack blocks of %d chips do not divide the super-pod block of %d", block, superPodNodes*l.NodeChips).
			fix("Write a smaller power of two."))
	}
}
