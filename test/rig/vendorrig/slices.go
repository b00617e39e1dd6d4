package vendorrig

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/test/rig/testnode/smi"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// This file is the driver's side of the library's calls for slices. A pod cannot write to the driver's directory, so they come over a
// socket. They go on to the stand-in npu-smi, so that the library and npu-setup see the same slices.

const slicesSocket = ascend.DriverDir + "/simulated-slices"

// The verbs of a sliceRequest.
const (
	listSlices = iota
	createSlice
	destroySlice
)

// sliceRequest and sliceReply are those of driver/dcmi.c.
type sliceRequest struct {
	Verb, Card, ID uint32
	Template       [32]byte
}

type sliceReply struct {
	Failed, Count uint32
	Slices        [16]struct {
		ID, AICores uint32
		Template    [16]byte
	}
}

func (s *Server) smi() smi.Host { return smi.Host(s.node.Root) }

// serveSlices answers one request at a time, until the test ends.
func (s *Server) serveSlices() {
	s.t.Helper()
	listener, err := net.Listen("unix", s.Path(slicesSocket))
	testtool.Must(s.t, err)
	s.t.Cleanup(func() { _ = listener.Close() })
	testtool.Must(s.t, os.Chmod(s.Path(slicesSocket), 0o666))
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			var request sliceRequest
			if binary.Read(conn, binary.NativeEndian, &request) == nil {
				_ = binary.Write(conn, binary.NativeEndian, s.answer(request)) // The library reports a missing answer.
			}
			_ = conn.Close()
		}
	}()
}

func (s *Server) answer(request sliceRequest) sliceReply {
	chip := int(request.Card)
	before := s.slicesOn(chip)
	var done bool
	switch request.Verb {
	case listSlices:
		return replyWith(before)
	case createSlice:
		done = s.changeChip(chip, "create-vnpu", "-f", unix.ByteSliceToString(request.Template[:]))
	case destroySlice:
		done = s.changeChip(chip, "destroy-vnpu", "-v", fmt.Sprint(request.ID))
	}
	if !done {
		return sliceReply{Failed: 1}
	}
	return replyWith(slices.DeleteFunc(s.slicesOn(chip), func(slice smi.Slice) bool { return slices.Contains(before, slice) }))
}

func (s *Server) slicesOn(chip int) []smi.Slice {
	return slices.DeleteFunc(s.smi().Slices(), func(slice smi.Slice) bool { return slice.Chip != chip })
}

// Slices lists the slices that the server's chips have now.
func (s *Server) Slices() []smi.Slice { return s.smi().Slices() }

var chipAddress = regexp.MustCompile(`NPU ID\s*:(\d+)\s*Chip ID\s*:(\d+)`)

// changeChip runs "npu-smi set", and reports whether that has worked.
func (s *Server) changeChip(chip int, topic string, args ...string) bool {
	var mapping strings.Builder
	s.smi().Run([]string{"info", "-t", "phyid-remap", "-p", strconv.Itoa(chip)}, nil, &mapping)
	address := chipAddress.FindStringSubmatch(mapping.String())
	if address == nil {
		return false
	}
	return s.smi().Run(append([]string{"set", "-t", topic, "-i", address[1], "-c", address[2]}, args...), nil, io.Discard) == 0
}

func replyWith(list []smi.Slice) (reply sliceReply) {
	for _, slice := range list {
		entry := &reply.Slices[reply.Count]
		entry.ID = uint32(slice.ID)
		copy(entry.Template[:], slice.Template)
		_, _ = fmt.Sscanf(slice.Template, "vir%d", &entry.AICores) // The plugin passes over a slice without cores.
		reply.Count++
	}
	return reply
}

// InstallSoftLibrary puts empty files where `npu-render example` expects vCANN-RT. Nothing holds a pod to its share.
func (s *Server) InstallSoftLibrary() {
	s.node.File(ascend.SoftLibrary, "").File("/opt/enpu/vcann-rt/ld.so.preload", "")
}
