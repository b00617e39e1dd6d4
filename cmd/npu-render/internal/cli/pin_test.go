package cli

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/cmd/internal/exit"
)

var agentPin = "registry.example.com/npu-agent:v1@sha256:" + strings.Repeat("a", 64)

func TestPinWritesThroughALinkAndKeepsTheMode(t *testing.T) {
	inWorkTree(t, nil)
	if err := errors.Join(os.Chmod("base/policy.yaml", 0o640), os.Symlink("base/policy.yaml", "policy.yaml")); err != nil {
		t.Fatal(err)
	}
	outcomeOf(agentPin+"\nun"+agentPin, "pin", ".").
		expect(t, exit.OK, "2 digests written", "[unregistry.example.com/npu-agent:v1]: has no effect")
	outcomeOf("", "images", "base").expect(t, exit.OK, agentPin+"\n")
	if info, err := os.Stat("base/policy.yaml"); err != nil || info.Mode().Perm() != 0o640 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestPinWritesAnOverlaysDigestsIntoItsPatch(t *testing.T) {
	inWorkTree(t, files{"c/a/kustomization.yaml": withPatch, "c/a/patch.yaml": patchHead + "  namespace: npu\n"})
	outcomeOf(agentPin, "pin", "c/a").expect(t, exit.Failed, "or a merge patch")
	outcomeOf(agentPin, "pin", "c/a/patch.yaml").expect(t, exit.OK)
	outcomeOf("", "images", "--strict", "c/a").expect(t, exit.OK, agentPin+"\n")
}

func TestPinRefusesWhatItCannotWriteTo(t *testing.T) {
	inWorkTree(t, files{"broken.yaml": quietPolicy + "  nope: 1\n"})
	if err := os.Chmod("base/policy.yaml", 0o444); err != nil {
		t.Fatal(err)
	}
	outcomeOf(agentPin, "pin", "base/policy.yaml").expect(t, exit.Failed, "is unchanged: permission denied")
	outcomeOf(agentPin, "pin", "broken.yaml").expect(t, exit.Failed, "UnknownField")
	outcomeOf(agentPin, "pin", os.DevNull).expect(t, exit.Failed, "not a regular file")
	outcomeOf(agentPin, "pin", "-").expect(t, exit.Usage)
}
