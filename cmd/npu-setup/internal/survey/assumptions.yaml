# A row has either a check of the same id in survey.go, or a command. Delete a row once it is confirmed.
introduction: |
  # Unconfirmed assumptions

  The stack has not run on Ascend hardware or with the vendors' published images. MindCluster's and Volcano's programs have run only as
  built from their source, [on simulated cards](contributing/vendor-suite.md). Each row is something that the project relies on and has not
  seen. If you have such a node, please send us its survey:

  ```sh
  kubectl -n npu-system exec POD -- /setup/npu-setup survey > survey.md
  ```

  `POD` is the driver's or the runtime's pod on that node; it need not be ready. On a node without our stack, take the program from a release's
  Linux archive, and run `npu-setup survey --host-root=/` as root. Run it once while a job is running and once while none is, if you can.

  | The survey | |
  |---|---|
  | Gives each row that it checks | `confirmed`, `refuted` or `not settled`, and what it saw. A verdict is about that node. The exit code is 0 whatever they are |
  | Changes nothing | It reads files, also those of the stack's running containers, and runs `systemctl show`, `journalctl`, `--version` of k3s or RKE2, and `npu-smi info`, which may add to its own log. It runs no installer, and opens no socket |
  | Prints | Markdown with versions, PCI ids, and the names of files and processes. No host name, URL, serial number, command line or file is quoted |
  | Ends within `--timeout` | One minute by default, also where `npu-smi` hangs |
  | Finds Huawei's packages | Where `npu-setup` would, and in each `--packages DIR` |

  The other rows need a person or the cluster. `N` is an NPU node, and `POD` the pod of that component on it. Commands without `kubectl` run on
  the node, as root.
sections:
- title: Vendor images
  rows:
  - id: runtime-image
    claim: The runtime's image holds `Ascend-docker-runtime*.run`, or the unpacked programs and `base.list`
    when: while the runtime's pod runs
    ifWrong: "`Waiting`; put the archive in the host's `/opt/npu-setup/runtime`"
  - id: runtime-archive
    claim: A released runtime archive is a gzip tar behind a Makeself header with `skip`, `filesizes` and `SHA`, which is zeros up to 7.2
    when: with such an archive
    ifWrong: "`Failed`; put the unpacked files there"
  - id: driver-catalogue
    claim: The driver image's `NPU/VERSION/config.json` holds https URLs whose file names start like Huawei's packages
    when: while the driver's pod runs
    ifWrong: "`Waiting`; set `driver.packages`"
  - id: mindio-wheels
    claim: MindIO's image has wheels in `/tmp/mindio`, with `ttp` or `acp` in their names, and ACP's carry the release's version
    when: while a MindIO pod runs
    ifWrong: "`Waiting`; use `/opt/openFuyao/mindio`, or unset `mindioacp.version`"
  - id: mindio-sdk
    claim: Jobs need only the wheels, not `/opt/sdk` or an install in the host's Python
    command: "`ls /opt/sdk /opt/mindio` on a node that the operator set up, against what its jobs mount"
    ifWrong: Run the vendor's script through `commandSpec`
  - id: library-path
    claim: The images of the device plugin, NodeD and the exporter set an `LD_LIBRARY_PATH` that leads to `libdcmi.so`
    when: while they run
    ifWrong: The programs exit; set `appendLibraryPath`
  - id: image-shell
    claim: The images of NodeD and the exporter have `/bin/sh` and `sleep`
    when: while they run
    ifWrong: Their init containers fail
  - id: image-chown
    claim: The images of ClusterD and the resilience controller have `chown`
    when: where they run
    ifWrong: Their init containers fail
  - id: image-tags
    claim: The default image tags exist for each `spec.release` and architecture
    command: "`npu-render images policy.yaml | xargs -n1 crictl pull`"
    ifWrong: Name the image in `imageSpec`

- title: Driver
  rows:
  - id: zip-names
    claim: A zip archive holds the `.run` files under Huawei's names
    when: with such an archive
    ifWrong: "`Waiting`; supply the bare `.run` files"
  - id: zip-script
    claim: A zip archive's `install.sh` does nothing else that matters
    command: "`unzip -p PACKAGE.zip '*install.sh'`"
    ifWrong: Install by hand, and the driver is adopted
  - id: installer-flags
    claim: The installers take `--full`, `--upgrade` and `--quiet`; the driver's also `--install-for-all` and `--install-path`
    when: with the packages
    ifWrong: "`Failed`; install by hand, and the driver is adopted"
  - id: first-install
    claim: A first install succeeds unattended, with only the listed prerequisites
    when: after a first install
    ifWrong: "`Failed`; prepare the host, then `npu-setup retry driver`"
  - id: installer-reboot
    claim: Released installers, the firmware's too, exit 0 when their work is live and 2 when it needs a reboot, as the driver's published source does
    command: "`echo $?` after an install by hand"
    ifWrong: "`Failed`, or `Ready` in place of `RebootRequired`"
  - id: firmware-order
    claim: The firmware installs while the new driver still waits for its reboot
    when: after such a first install
    ifWrong: "`Failed`; reboot, then run the firmware's installer by hand"
  - id: installer-resumes
    claim: An installer that a power cut has interrupted can be run again
    command: "`journalctl -u npu-setup-driver` after such a cut"
    ifWrong: "`Failed`; uninstall by hand, then `npu-setup retry driver`"
  - id: driver-version
    claim: "`version.info` has the version in the package's file name"
    ifWrong: "`UpgradePending` never ends; an install ends in `Failed`"
  - id: driver-files
    claim: >-
      A working driver has `/dev/davinci_manager`, `/dev/davinciN`, `/dev/hisi_hdc` (not needed on 310B), `/dev/devmm_svm` (not on 310B or A5)
      and `libdcmi.so`
    ifWrong: A working driver shows as `Unhealthy`
  - id: devices-mean-up
    claim: "`/dev/davinci_manager` and a `/dev/davinciN` mean that the driver is up"
    command: "`ls /dev/davinci*; npu-smi info`, again and again during a boot"
    ifWrong: The device plugin, NodeD and the exporter start early, and restart
  - id: mounted-paths
    claim: A host with a driver has `/usr/local/dcmi` and `/tmp`
    ifWrong: Pods stay in `FailedMount`; change the volume in `volumeSpec`
  - id: vnpu-config
    claim: The driver's installer makes `/etc/vnpu.cfg`, which the device plugin mounts for dynamic vNPUs
    ifWrong: The plugin stays in `FailedMount`; create the file
  - id: job-holds-device
    claim: A running job keeps one of the driver's devices open
    when: while a job runs
    ifWrong: A restart or upgrade does not wait for a job
  - id: idle-holders
    claim: On an idle node only `device-plugin`, `noded`, `npu-exporter`, `npu-smi` and the plugins of vNPU and DRA have a device open
    when: while no job runs
    ifWrong: A restart or upgrade waits for ever
  - id: uninstall-scripts
    claim: "`driver/script/uninstall.sh` and `firmware/script/uninstall.sh` take `--quiet`"
    ifWrong: "`remove --driver` fails; uninstall by hand"
  - id: downgrade
    claim: Huawei's installer accepts a downgrade
    command: "`kubectl npu upgrade N --apply`, with an older version in the policy"
    ifWrong: The step fails, and the upgrade stops at that node

- title: Runtime and host
  rows:
  - id: selinux-jobs
    claim: SELinux lets a privileged `hostPID` pod start our jobs through systemd
    when: after a first install under SELinux
    ifWrong: "`Failed`, before the engine's configuration is touched"
  - id: selinux-boot-unit
    claim: SELinux lets systemd read a unit file that the pod has written to `/etc/systemd/system`
    command: "`ls -Z /etc/systemd/system/npu-setup-*` during a job"
    ifWrong: After a power cut, run `/var/lib/npu-setup/npu-setup job STEP --host-root=/`
  - id: var-lib-exec
    claim: The host runs programs from `/var/lib`
    ifWrong: "`Failed`"
  - id: base-list
    claim: The general `base.list` gives a container a real driver's libraries and `npu-smi`
    ifWrong: Edit `base.list`, which is then kept
  - id: mount-allow-list
    claim: Up to 26.0.1, a released `ascend-docker-cli` holds its list of allowed mounts, and the words `failed to check whiteList value`, as plain text
    ifWrong: An entry of `base.list` outside that list is not refused, and jobs fail
  - id: default-trial
    claim: A released runtime runs the container with which it is tried before it becomes the default, also under SELinux and on cgroup v1
    when: "after a change to `ociRuntime.default: true`"
    ifWrong: "`Failed`, with the host unchanged; set `default: false`"
  - id: containerd-edit
    claim: containerd 2.2 reads its files as 2.1 does, and 2.3 as 2.4 does, and so they take our edit. This is from their source
    when: after a first install
    ifWrong: The edit is refused, or rolled back
  - id: distribution-unit
    claim: k3s, RKE2, k0s and MicroK8s run containerd below their unit's main process, with `KillMode=process`
    ifWrong: "`Unsupported`; set `restart: never`"
  - id: distribution-template
    claim: k3s, RKE2, k0s and MicroK8s use their documented templates and drop-ins
    when: after a first install
    ifWrong: A rollback; set `host.runtimeConfig`
  - id: distribution-version
    claim: On k3s and RKE2, the program that started containerd says its release when run with `--version`
    ifWrong: A release without the `base` template is not refused, and ends in a rollback
  - id: rke2-base
    claim: RKE2 got the `base` template with the same patch releases as k3s
    command: A first install on RKE2 1.25.13, 1.26.8, 1.27.5 or 1.28.1, and then `distribution-template`
    ifWrong: A rollback; make the template a copy of `config.toml`
  - id: k3s-runc
    claim: Where k3s has wiped containerd's environment, the runc on its `PATH` is the one beside its program
    ifWrong: "`Unsupported`, or another runc is checked than the one that runs"
  - id: shim-note
    claim: The shim of every containerd, like that of 1.6, notes the runtime's path in each bundle
    ifWrong: "`remove` deletes a program that running containers need in order to stop"
  - id: stock-sockets
    claim: k3s, RKE2, k0s, MicroK8s, CRI-O and Talos use their stock sockets
    ifWrong: Set `host.runtimeEndpoint`
  - id: docker-containerd
    claim: Docker runs on `/run/containerd/containerd.sock`
    ifWrong: The exporter names no containers; set its `flags`

- title: Cutting and sharing chips
  rows:
  - id: smi-from-pod
    claim: "`npu-smi` does not find itself in a container when a privileged pod runs it in the host's root. Under Docker's control groups it does"
    when: in a pod, on a 310P, 910 or 910B
    ifWrong: "`Failed`, with its refusal; use the device plugin's own flags, and prepare the hosts by hand"
  - id: smi-chips
    claim: "`npu-smi info -t phyid-remap -p N` prints the lines `NPU ID` and `Chip ID` for `/dev/davinciN`"
    ifWrong: The same
  - id: smi-slices
    claim: "`info -t info-vnpu` prints `Total number of vnpu` and a row of five cells for each slice, whose id is 100 + 16 × N or up to 15 more"
    when: with a chip that is cut
    ifWrong: The same
  - id: smi-templates
    claim: "`info -t template-info -i CARD` starts a row with each template's name"
    ifWrong: A wrong template shows only after the chip's old slices are gone
  - id: smi-switches
    claim: "`vnpu-mode` shows as `docker` or `VM`, the two `cfg-recover` settings as `Enable` or `Disable`, and `device-share` as `True` or `False`"
    ifWrong: The first three are left as they are. For `device-share` the step is `Failed`
  - id: smi-changes
    claim: Each `npu-smi set` prints `Status` and `OK`, takes `Y` on its input, and refuses to make a slice whose id is taken
    command: "`npu-smi set -t create-vnpu -i CARD -c CHIP -f TEMPLATE -v ID`, twice, on an idle chip"
    ifWrong: The result is read back in any case. A boot may leave a slice too many
  - id: slice-status
    claim: A slice's `Status` is 1 only while a container has it
    command: "`npu-smi info -t info-vnpu -i CARD -c CHIP`, during a job and after it"
    ifWrong: An approved change waits for ever; reboot the node
  - id: cut-beside-monitors
    claim: The driver cuts and shares a chip while NodeD and the exporter have it open
    command: "`kubectl npu status N`, on a new node of a pool with `sharing`"
    ifWrong: "`Failed`; `kubectl npu upgrade` sends them away, and tries again"
  - id: soft-share-held
    claim: A pod is held to its soft share once it mounts vCANN-RT's library and a preload list, as `npu-render example` does
    command: "`npu-smi info`, while a pod with a small share computes"
    ifWrong: The pod can use the whole chip; follow vCANN-RT's own guide
  - id: smi-new-chips
    claim: The drivers for MindCluster 26.1.0 cut an A3 and share an A5 with the same commands, as its guide says. The published source of `npu-smi` does neither
    command: "`npu-setup sharing --host-root=/ --layout=LAYOUT --dry-run`"
    ifWrong: "`Failed`, with its refusal"

- title: Agent
  rows:
  - id: pci-ids
    claim: >-
      The PCI device ids of vendor 19e5 are d100 (310), d105 and d107 (310B), d500 (310P), d801 (910), d802 and d804 (910B), d803 (A3) and, least
      certainly, d806 and d807 (A5), in class 1200 or 0604. d500 and d802 are the same cards under the vendors 20c6, 203f and 20e9
    ifWrong: The node gets no labels, or the wrong chip and pool
  - id: chip-count
    claim: Each PCI function that is not bound to vfio-pci is one of the driver's chips, and so one of the plugin's devices; an Atlas 300I Duo is two
    ifWrong: The node reports `DevicesMissing`, or expects too few; set the pool's `devices`
  - id: accelerator-type
    claim: >-
      Counts and subsystem ids give `accelerator-type`: 8 d801 is `module`; 8 or 16 d802 (3000 to 3005, 3400 to 3403) is `module-910b-8` or
      `-16`; 6000 is `card-910b-2`; 16 d803 is `module-a3-16-super-pod` (3000 to 3002) or `module-a3-16` (0100, 3003)
    ifWrong: Set the pool's `acceleratorType`
  - id: card-address
    claim: A card without an address has an empty `IP` in the Node's annotation `baseDeviceInfos`
    command: "`hccn_tool -i 0 -ip -g` against the annotation"
    ifWrong: "`network.required` passes a card without an address"
  - id: readable-files
    claim: An ordinary user may read the driver's version, its install record and the kubelet's configuration
    ifWrong: No installed version is reported, or the endpoint falls back on the default
  - id: selinux-agent
    claim: SELinux lets the agent read those files too
    command: "`kubectl -n npu-system logs POD | grep '\"problem\"'`"
    ifWrong: As for `readable-files`
  - id: kubelet-version
    claim: "`kubeletVersion` has `+k3s`, `+rke2` or `+k0s` on those distributions"
    command: "`kubectl get nodes`"
    ifWrong: Set `host.runtimeEndpoint`
  - id: agent-mounts
    claim: The agent's pod, with the host's `/` read-only and an emptyDir over `/host/run`, also starts under other engines than containerd, and on Talos
    command: "`kubectl -n npu-system rollout status ds/npu-agent`"
    ifWrong: Change its mounts with `patches`

- title: MindCluster components
  rows:
  - id: recovery-rights
    claim: The rendered rights and mounts also serve recovery over gRPC, hot reset, and NodeD's use of IPMI
    command: "`kubectl logs` of ClusterD, the device plugin and NodeD after such a fault, with `grep -i forbidden`"
    ifWrong: Widen the role with `patches`
  - id: link-down
    claim: ClusterD before 7.3.0, and from 7.3.1 to 26.0.1, leaves a card whose link is down to jobs of one pod. This is from its source
    command: Pull a cable, and submit a job of one pod for all the node's cards
    ifWrong: The node is `Ready`, and the job stays Pending
  - id: clusterd-leases
    claim: ClusterD up to 7.1 needs leases only in `mindx-dl`
    command: "`kubectl -n mindx-dl logs deploy/clusterd | grep -i forbidden`"
    ifWrong: Widen its role with `patches`
  - id: resilience-controller
    claim: The resilience controller's rights, selector and resources are as rendered, and its program is on `PATH`
    command: "`kubectl -n mindx-dl logs deploy/resilience-controller`"
    ifWrong: Use `commandSpec`, `selectorLabels` or `patches`
  - id: plugin-name
    claim: From 7.3.1, the NPU plugin in the scheduler's published image has one of the rendered names
    when: where the scheduler runs
    ifWrong: Set `vcscheduler.pluginName`
  - id: job-overlays
    claim: The images of the training and serving overlays exist, set up CANN in their entry point, and work with your driver
    command: "`kubectl apply -k overlays/pytorch-training`, then `kubectl logs train-master-0`"
    ifWrong: Use an image whose CANN release supports your driver
  - id: volcano-probes
    claim: Volcano 1.7, like 1.9, serves `/healthz` and metrics when its flags are set
    command: "`kubectl -n volcano-system describe pods | grep -i liveness`"
    ifWrong: The probe restarts the pod; override `livenessProbe`
  - id: release-26-1-1
    claim: 26.1.1 has the flags, mounts and rights of 26.1.0, as its branch had in August 2026. Its tag was not seen
    command: "`kubectl npu status` after a sync"
    ifWrong: Name `v26.1.0`, or use `flags` and `patches`
  - id: release-26-2
    claim: 26.2 runs from the manifests of 26.1.1, ships Volcano 1.9, 1.12 and 1.15, and names node labels and annotations in the old way or as MindCluster's later source does
    command: "`kubectl npu status` after a sync; `kubectl get node N -o yaml`"
    ifWrong: Use `flags` and `patches`, or stay on 26.1.1
  - id: volcano-1-12-types
    claim: The published Volcano 1.12 writes nothing that our CRDs for it, which are 1.14's, refuse. It has run only as built with 1.14's types
    command: "`kubectl -n volcano-system logs deploy/volcano-controllers | grep 'is invalid'`, and the same for the scheduler"
    ifWrong: Name the images by their tags, unset `volcano.version`, and apply the CRDs that ship with them
  - id: webhook-image
    claim: Volcano's published `vc-webhook-manager` image has OpenSSL 1.1.1 or later, as its Dockerfile says, and any user may run its program
    command: "`kubectl -n volcano-system rollout status deploy/volcano-admission`"
    ifWrong: Its pod never starts, and jobs are taken unchecked; name another image in `volcano.admission.imageSpec`
  - id: rdma-devices
    claim: The RDMA plugin finds a real node's network cards with the rendered mounts
    command: "`kubectl get node N -o jsonpath='{.status.allocatable}'`"
    ifWrong: Add the missing path with `volumeSpec`
  - id: infer-operator-root
    claim: The infer operator also scales, takes snapshots and moves a service after a fault with a read-only root, which the vendor's manifest of 26.1.0 does not have
    command: "`kubectl -n mindx-dl logs deploy/infer-operator-manager | grep -i read-only`"
    ifWrong: Set `readOnlyRootFilesystem` to false with `patches`

- title: vNPU and DRA
  rows:
  - id: vnpu-pods
    claim: "vNPU's three programs run with the rendered commands, privileges, mounts and rights. The plugin's come from a part of its source, and the exporter's mounts from none"
    command: "`kubectl -n xpu get pods`, then their logs"
    ifWrong: "Use `commandSpec`, `volumeSpec` or `patches`"
  - id: vnpu-selectors
    claim: "The selectors of vNPU's and DRA's workloads are those of the operator's"
    command: "`kubectl npu adopt POLICY`"
    ifWrong: "`adopt` names the `selectorLabels` to set"
  - id: vnpu-templates
    claim: "The default templates of hard vNPUs, which come from the DRA driver's guide, suit your chip"
    command: "`npu-smi info -t template-info`"
    ifWrong: "Set `vnpu.virtualTemplateConfig` or `dra.softVNPU.chipCapabilities`"
  - id: vnpu-volcano
    claim: "vNPU's Volcano has the paths, flags and CRDs of 1.15, runs as user 1000, and books vNPUs with the rendered actions and tiers"
    command: "Apply what `npu-render example` prints for such a pool"
    ifWrong: "Set `vcscheduler.schedulerConfigMap`, `commandSpec` or `volcano.runAsUser`"
  - id: vnpu-count
    claim: "The plugin offers each card `deviceSplitCount` times, also in hard mode, and lists the cards in `huawei.com/node-vnpu-register`"
    command: "`kubectl get node N -o yaml`"
    ifWrong: "Wrong counts in `NPUReady`"
  - id: vnpu-library
    claim: "The installer's image for a 310P, a 910B and an A3 ends in `-310p`, `-910b` and `-910c`, and one that names no chip can use the second"
    command: "`kubectl get pods -A -o wide`, for an image that is not pulled"
    ifWrong: "Name it in the pool's `imageSpec`"
  - id: dra-plugin
    claim: "The DRA plugin is its image's entry point, and needs only the rendered privileges, mounts and rights"
    command: "`kubectl -n npu-system logs POD`"
    ifWrong: "Use `commandSpec`, `volumeSpec` or `patches`"
  - id: dra-slices
    claim: "It publishes one device `npu-ID` for each card, in every mode, and withdraws or taints a faulty one"
    command: "`kubectl get resourceslices -o yaml`"
    ifWrong: "Wrong counts in `NPUReady`; a faulty card shows as healthy"
  - id: dra-classes
    claim: "The attributes `vnpuMode` and `schedulingPolicy` have the values that the classes select, and the capacities have the names that `example` asks for"
    command: "The same"
    ifWrong: "Claims stay unallocated; replace a class in `deviceClasses.templates`"
  - id: dra-webhook
    claim: "The plugin's image holds `/ascend-npu-dra-webhook`, which serves `/validate-resource-claim-parameters`, and may read its certificate only when it starts"
    command: "Create a claim with parameters for the driver"
    ifWrong: "Such claims are refused; set `imageSpec` and `commandSpec`, or leave the webhook out"

- title: Node tests
  rows:
  - id: test-user
    claim: After `--install-for-all`, and after an `--upgrade` of such a driver, user 1000 in the device plugin's image may open the cards and run `npu-smi info`, with no capability and under the default seccomp profile
    command: "`kubectl npu test N --apply`"
    ifWrong: A sound node fails at `devices` or `npu-smi`; pass `--run-as` or `--image`
  - id: test-smi
    claim: "`npu-smi info` works in a container beside other jobs, and where the driver does not, it exits with an error or says that it failed to initialize"
    command: "`kubectl npu test N --apply` on a busy node, and on one with a broken driver"
    ifWrong: The stage `npu-smi` gives the wrong verdict
  - id: test-image
    claim: The PyTorch images that torch_npu's documentation lists exist, hold CANN's compiled operators, and work with your driver. Any user may run their CANN after `/usr/local/Ascend/ascend-toolkit/set_env.sh`
    command: "`kubectl npu test N --level compute --apply`"
    ifWrong: A sound node fails at `image`, `torch` or `compute`; name an image in `spec.tests`
  - id: test-compute
    claim: torch_npu numbers a container's cards from 0, also a vNPU or a share. With `jit_compile=False`, each multiplies half-precision matrices exactly while all sums are whole numbers up to 1024
    command: The same
    ifWrong: A sound node fails at `torch` or `compute`
  - id: test-collective
    claim: Between two pods that each have a whole node, PyTorch's backend `hccl` needs no rank table, host network or `HCCL_` variable. The vendor's all-reduce sample uses none of them, but runs on one host
    command: "`kubectl npu test N1 N2 --level collective --apply`"
    ifWrong: Sound nodes fail at `all-reduce`; set the variables in an image of your own

- title: Monitoring
  rows:
  - id: dashboard-loads
    claim: Grafana's sidecar loads the dashboard, and Grafana draws it. Only its queries have been run
    command: Open the dashboard "Ascend NPUs"
    ifWrong: Import the ConfigMap's JSON by hand, and correct the panel
  - id: link-count
    claim: A port's count of link-ups is 0 until its link first comes up, and rises by one each time it does
    command: "`hccn_tool -i 0 -link_stat -g`, on a node without cables and after pulling one"
    ifWrong: "`NPULinkDown` fires on nodes without cables, or `NPULinkFlapping` miscounts; silence it for that pool"
  - id: ecc-counts
    claim: A chip's total of double-bit errors lasts through resets, and its isolated pages are the rows of which 64 retire it
    command: "`npu-smi info -t ecc -i 0`, before and after a reset of a card that has had one"
    ifWrong: "`NPUMemoryUncorrectable` misses an error that is followed by a reset, or `NPUMemoryWearingOut` comes at the wrong time"
  - id: slice-processes
    claim: The driver counts the processes in a 910's slices as the chip's
    command: "`npu_chip_info_process_info_num`, while a job runs in a slice"
    ifWrong: The dashboard shows that card as free
  - id: duo-address
    claim: The two chips of an Atlas 300I Duo have one PCI address
    command: The label `pcie_bus_info` of `npu_chip_info_power`
    ifWrong: The dashboard counts such a board's power twice

- title: Adoption
  rows:
  - id: operator-pods
    claim: The operator's runtime and MindIO pods undo nothing when they stop
    command: "`kubectl npu adopt POLICY --apply --canary-only`, then look at that host"
    ifWrong: Free each node of jobs before you go on
  - id: operator-names
    claim: The operator and npu-feature-discovery are found by their names or images
    command: "`kubectl npu adopt POLICY`"
    ifWrong: Pass `--operator`
  - id: operator-volumes
    claim: The operator's volume names are ours, where a policy's `volumeSpec` refers to them
    command: "`npu-render validate POLICY`"
    ifWrong: A finding names the volume; use the rendered name, or mount by path
