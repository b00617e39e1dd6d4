package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/npu-render/npu-render/cmd/internal/exit"
)

func TestImagesListsEveryImageOfTheManifests(t *testing.T) {
	patched := quietPolicy + `  patches:
  - target: {kind: Deployment, name: clusterd}
    patch: '{spec: {template: {spec: {initContainers: [{name: extra, image: "example.com/extra:1"}]}}}}'
`
	var want []string
	manifests := outcomeOf(patched, "render", "-").expect(t, exit.OK).stdout
	for _, match := range regexp.MustCompile(`(?m)^[ -]*image: "?([^"\s]+)`).FindAllStringSubmatch(manifests, -1) {
		want = append(want, match[1])
	}
	slices.Sort(want)
	got := outcomeOf(patched, "images", "-").expect(t, exit.OK, "example.com/extra:1\n")
	if diff := cmp.Diff(slices.Compact(want), strings.Fields(got.stdout)); diff != "" {
		t.Error(diff)
	}
}

func TestAPinnedImageIsCopiedFromItsDigestToItsTag(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	mirrored := quietPolicy +
		`  images: {mirror: "mirror.example.com:5000/npu", digests: {"registry.example.com/npu-agent:v1": "` + digest + `"}}` + "\n"
	outcomeOf(mirrored, "images", "-", "--format", "crane").expect(t, exit.OK,
		"\nregistry.example.com/npu-agent@"+digest+" mirror.example.com:5000/npu/npu-agent:v1\n",
		"/noded:v7.3.0 mirror.example.com:5000/npu/openfuyao/ascendhub/noded:v7.3.0\n")
	outcomeOf(mirrored, "images", "-", "--format", "skopeo").expect(t, exit.OK,
		"\ndocker://registry.example.com/npu-agent@"+digest+" docker://mirror.example.com:5000/npu/npu-agent:v1\n")
	outcomeOf(mirrored, "images", "-", "--format", "json").expect(t, exit.OK,
		`"rendered": "mirror.example.com:5000/npu/npu-agent:v1@`+digest, `"packages": [`)
}

func TestOurOwnImageIsNoSourceToCopyFromAndNeedsNoNameUnderAMirror(t *testing.T) {
	first := outcomeOf("", "init", "--mirror", "mirror.example.com:5000/npu").expect(t, exit.OK)
	for _, format := range []string{"crane", "skopeo"} {
		got := outcomeOf(first.stdout, "images", "-", "--strict", "--format", format).expect(t, exit.OK,
			"Push it to mirror.example.com:5000/npu/npu-agent:", `"make push REGISTRY=mirror.example.com:5000/npu"`)
		if strings.Contains(got.stdout, "npu-agent") || !strings.Contains(got.stdout, "/noded:") {
			t.Errorf("want the vendor's images alone:\n%s", got.stdout)
		}
	}
}

func TestTheTestsImagesAreListedAndCopiedOnceThePolicyAsksForThem(t *testing.T) {
	const mirrored, image = quietPolicy + "  images: {mirror: mirror.example.com}\n", "ascend/torch-npu:2.7.1.post4-cann9.0.0-910b-"
	if got := outcomeOf(mirrored, "images", "-").expect(t, exit.OK); strings.Contains(got.stdout, "torch") {
		t.Errorf("an image that nothing asks for:\n%s", got.stdout)
	}
	asking := mirrored + "  tests: {pytorch: [{chip: 910B}]}\n"
	outcomeOf(asking, "images", "-", "--format", "crane").expect(t, exit.OK, "\nquay.io/"+image, " mirror.example.com/"+image)
	outcomeOf(asking, "render", "-").expect(t, exit.OK, `"910B": mirror.example.com/`+image)
}

func TestCopyingNeedsAMirror(t *testing.T) {
	outcomeOf(quietPolicy, "images", "-", "--format", "crane").expect(t, exit.Failed, "spec.images.mirror is not set")
}

func TestPackagesAreListedForWhatEachPoolMayHold(t *testing.T) {
	pools := quietPolicy + `  pools:
  - {name: default, chip: 310P}
  - {name: own, chip: "910", driver: {managed: false}}
  - name: train
    chip: A3
    nodeSelector: {kubernetes.io/arch: arm64}
    driver: {version: 25.5.1, packages: [{chip: A3, arch: arm64, url: "https://example.com/a3.zip"}]}
`
	var got []string
	for line := range strings.Lines(outcomeOf(pools, "images", "-", "--format", "packages").expect(t, exit.OK).stdout) {
		got = append(got, strings.Join(strings.Fields(line), " "))
	}
	want := []string{
		"POOL CHIP ARCH DRIVER FIRMWARE HOST DIRECTORY URL",
		"default 310P arm64 Ascend-hdk-310p-npu-driver_25.5.0_linux-aarch64.run Ascend-hdk-310p-npu-firmware_*.run /tmp/driver_pkg -",
		"default 310P amd64 Ascend-hdk-310p-npu-driver_25.5.0_linux-x86-64.run Ascend-hdk-310p-npu-firmware_*.run /tmp/driver_pkg -",
		"train A3 arm64 Atlas-A3-hdk-npu-driver_25.5.1_linux-aarch64.run Atlas-A3-hdk-npu-firmware_*.run " +
			"/tmp/driver_pkg https://example.com/a3.zip",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestImagesAreListedWhileTheirRequiredDigestsAreMissing(t *testing.T) {
	const unpinned = quietPolicy + "  images: {requireDigests: true}\n"
	outcomeOf(unpinned, "render", "-").expect(t, exit.Failed, "UnpinnedImage")
	if got, want := outcomeOf(unpinned, "images", "--strict", "-"), outcomeOf(quietPolicy, "images", "-").expect(t, exit.OK); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
