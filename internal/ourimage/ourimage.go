// Package ourimage tells where the project's own images were pushed, in a program that "make release" built.
package ourimage

// The linker sets these, as registry/name:version@digest. In any other build they are empty.
var (
	// Agent is the image of npu-agent and npu-setup.
	Agent string
	// Renderer is the image of npu-render. The npu-render inside that image cannot know its own digest, and lacks it.
	Renderer string
)
