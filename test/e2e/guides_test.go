package e2e

import (
	"fmt"
	"log/slog"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/gitops"
	"github.com/npu-render/npu-render/test/rig/hosttree"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// reader follows the guides, with registries on loopback in place of those that they name.
type reader struct {
	*gitops.User
	t                *testing.T
	home             string
	registry, mirror mirror
}

// The guides build on the first one's release, so they are one test.
func TestANewUserFollowsTheGuides(t *testing.T) {
	r := newReader(t)
	r.startCluster()
	r.follow("getting-started.md", r.sync)
	r.runsTheCIJobsFirstStep()

	r.do(`sed -i -e 's/release: .*/release: v7.3.0/' -e 's/version: "1.12"/version: "1.9"/' npu/policy.yaml
		npu-render render npu -o npu/rendered; git add npu; git commit -m "Start from an earlier release"; git push`)
	r.sync()
	r.do("kubectl npu wait --policy npu --timeout 4m")
	r.follow("upgrade-mindcluster.md", r.sync)
	equal(t, "the nodes' device plugins of the new release", strings.Count(r.do(
		"kubectl get pods -A -o 'jsonpath={..spec.containers[*].image}'"), "ascend-k8sdeviceplugin:v26.1.1"), 2)

	r.standInForPublicRegistries()
	r.do("git switch --orphan site")
	r.follow("air-gap.md", func() { r.do("cp ~/checkout/dist/npu-render_*_oci.tar ~/carry") })
	r.findsEveryImageInTheMirror()
}

func newReader(t *testing.T) *reader {
	r := &reader{User: gitops.NewReleaseUser(t, "kubectl", "skopeo"), t: t, registry: startMirror(t), mirror: startMirror(t)}
	r.home = filepath.Dir(r.Dir)
	r.CloneProject(filepath.Join(r.home, "checkout"))
	r.Run(`ln -s "$PWD" ~/fleet; echo cd ~/checkout >~/terminal`)
	r.Write(registriesFile, remap(r.registry.host, r.registry.host)+remap(r.mirror.host, r.mirror.host))
	return r
}

// registriesFile is where skopeo reads the entries that remap returns.
const registriesFile = "../.config/containers/registries.conf"

func remap(prefix, location string) string {
	return fmt.Sprintf("[[registry]]\nprefix = %q\nlocation = %q\ninsecure = true\n", prefix, location)
}

// do runs a script as in one terminal, which keeps its directory and PATH, and returns all that it prints.
func (r *reader) do(script string) string {
	r.t.Helper()
	return r.Run(`. ~/terminal; exec 3>&2 >~/printed 2>&1; trap 'cat ~/printed >&3' ERR
`+script+`
		printf 'cd %q; PATH=%q' "$PWD" "$PATH" >~/terminal`) + r.Read("../printed")
}

// follow runs a guide's steps, and calls pushed after each that pushes.
func (r *reader) follow(page string, pushed func()) {
	local := []string{"registry.example.com", r.registry.host, "mirror.example.com", r.mirror.host, "--timeout 30m", "--timeout 4m"}
	testtool.Guide(r.t, page, local...).Follow(r.t, func(script string) string {
		output := r.do(script)
		if strings.Contains(script, "git push") {
			pushed()
		}
		return output
	})
}

// startCluster starts two simulated nodes that have their driver. Their agent is that of the release, once it is unpacked.
func (r *reader) startCluster() {
	cluster := testcluster.New(r.t, testcluster.Options{Restricted: true})
	r.Env = append(r.Env, "KUBECONFIG="+cluster.Kubeconfig)
	kubelets := simulation.Start(cluster, simulation.Options{Log: slog.New(slog.NewTextHandler(r.t.Output(), nil))})
	r.t.Cleanup(kubelets.Stop)
	for _, server := range []string{"train-1", "train-2"} {
		host := hosttree.New(r.t)
		host.Cards(node.Chip910B, 8).Driver(oldDriver)
		agent := &simulation.AgentRuntime{Cluster: cluster, Host: host, Program: filepath.Join(r.home, "npu-tools", "npu-agent")}
		r.Must(kubelets.Add(r.t.Context(), &simulation.Machine{Node: testcluster.Node{Name: server}, Host: host, Runtime: agent}))
	}
}

// sync does what Flux would: it applies the folder that flux.yaml names from what was pushed, and prunes.
func (r *reader) sync() {
	r.Run(`cd; [[ -d synced ]] || git clone -q remote synced; cd synced; git fetch -q
		folder=$(sed -n 's/^  path: //p' npu/flux.yaml)
		git diff --name-only --no-renames --diff-filter=D HEAD origin/main -- "$folder" | xargs -r -n1 kubectl delete -f
		git merge -q origin/main
		kubectl apply --server-side --force-conflicts -k "$folder"`)
}

// runsTheCIJobsFirstStep has the job take npu-render from the pushed image. That one must find the committed output current.
func (r *reader) runsTheCIJobsFirstStep() {
	var workflow struct {
		Env struct {
			Image string `json:"NPU_RENDER_IMAGE"`
		}
		Jobs struct {
			Check struct{ Steps []struct{ Run string } }
		}
	}
	r.Must(yaml.Unmarshal([]byte(r.Read(".github/workflows/npu.yaml")), &workflow))
	r.Run("NPU_RENDER_IMAGE=" + workflow.Env.Image + " RUNNER_TEMP=~ GITHUB_PATH=~/path\n(" + workflow.Jobs.Check.Steps[1].Run + `)
		"$(cat ~/path)/npu-render" render npu -o npu/rendered --check --strict`)
}

// standInForPublicRegistries makes up each of the vendors' images, and has skopeo look for it on loopback.
func (r *reader) standInForPublicRegistries() {
	remapped := map[string]bool{r.registry.host: true}
	for _, image := range strings.Fields(r.do("npu-render init | npu-render images -")) {
		host, _, _ := strings.Cut(image, "/")
		if host != r.registry.host {
			r.registry.push(r.registry.host+"/"+image, testnode.File{Name: "stands-in-for", Data: []byte(image)})
		}
		if !remapped[host] {
			r.Append(registriesFile, remap(host, r.registry.host+"/"+host))
		}
		remapped[host] = true
	}
	// A request for any other host then fails on this machine.
	r.Env = append(r.Env, "HTTPS_PROXY=http://"+r.registry.host, "HTTP_PROXY=http://"+r.registry.host, "NO_PROXY=", "no_proxy=")
}

func (r *reader) findsEveryImageInTheMirror() {
	manifests := r.do("git show HEAD -- npu/rendered")
	images := regexp.MustCompile(`(?m)^\+ +(?:- )?image: "?([^"\s]+)`).FindAllStringSubmatch(manifests, -1)
	if len(images) == 0 {
		r.t.Fatal("the commit names no image")
	}
	// The last section of the guide adds this one.
	forCI := regexp.MustCompile(`/npu-render:\S+`).FindString(r.Read(".github/workflows/npu.yaml"))
	for _, image := range append(images, []string{"", r.mirror.host + "/ascend" + forCI}) {
		pinned, err := name.NewDigest(image[1], name.StrictValidation)
		if err != nil || pinned.RegistryStr() != r.mirror.host {
			r.t.Fatalf("%s is not pinned, or not in the mirror: %v", image[1], err)
		}
		_, err = remote.Head(pinned)
		r.Must(err)
	}
}
