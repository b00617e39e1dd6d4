# A workflow for .github/workflows/. It checks every cluster of a pull request, and puts one
# report in the job's summary. If the registry asks for a login, give the repository the
# secrets NPU_REGISTRY_USER and NPU_REGISTRY_PASSWORD.
name: npu
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
permissions:
  contents: read
env:
  # The image that the job takes npu-render from. Render with the same release.
  NPU_RENDER_IMAGE: localhost/npu-render:dev
  # Where the job works, from the top of the repository.
  DIRECTORY: .
  # The policies' folders there: paths or patterns, with spaces between them.
  POLICIES: clusters/*/
  # The committed output, in each of those folders. Make it "" if you commit none.
  RENDERED: rendered
  # These kinds of change fail the job, until the pull request has the label npu-approved.
  FAIL_ON: restart,prune,replace,access,resource,layout,label
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
    - uses: actions/checkout@v4
      with:
        # The checkout is the pull request's merge commit. Its first parent is the base branch.
        fetch-depth: 2
        persist-credentials: false
    - name: Install npu-render
      env:
        NPU_REGISTRY_USER: ${{ secrets.NPU_REGISTRY_USER }}
        NPU_REGISTRY_PASSWORD: ${{ secrets.NPU_REGISTRY_PASSWORD }}
      run: |
        cd "$(mktemp -d -p "$RUNNER_TEMP")"
        if [ -n "$NPU_REGISTRY_USER" ]; then
          export REGISTRY_AUTH_FILE="$PWD/auth.json"
          skopeo login --username "$NPU_REGISTRY_USER" --password-stdin "${NPU_RENDER_IMAGE%%/*}" <<<"$NPU_REGISTRY_PASSWORD"
        fi
        # skopeo takes no tag beside a digest.
        skopeo copy --quiet "docker://$(sed -E 's/:[^:/]+@/@/' <<<"$NPU_RENDER_IMAGE")" dir:image
        layer=$(skopeo inspect --format '{{index .Layers 0}}' dir:image)
        tar -xzf "image/${layer#*:}" usr/local/bin/npu-render
        echo "$PWD/usr/local/bin" >>"$GITHUB_PATH"
    - name: Check every cluster
      env:
        APPROVED: ${{ contains(github.event.pull_request.labels.*.name, 'npu-approved') }}
      run: |
        cd "./$DIRECTORY"
        status=0 stale=
        if [ "$APPROVED" = true ]; then FAIL_ON=; fi
        # The patterns reach npu-render unexpanded, so that it finds removed clusters too.
        read -ra policies <<<"$POLICIES"
        compared=("${policies[@]}")
        if [ -n "$RENDERED" ]; then
          # The first install needs no label: the base branch has no output that it could disturb.
          git grep -q '' HEAD^1 -- ':/*npu-render.lock' || FAIL_ON=
          compared=("${policies[@]/%//$RENDERED}")
          for policy in $POLICIES; do
            npu-render render "$policy" -o "${policy%/}/$RENDERED" --check || status=1 stale=yes
          done
        fi
        npu-render validate --strict "${policies[@]}" || status=1
        report() {
          if [ -n "$stale" ]; then printf '**A rendered folder is stale, so this report leaves changes out.** Render it, and commit.\n\n'; fi
          npu-render diff --base HEAD^1 --format markdown --fail-on "$FAIL_ON" "$@" "${compared[@]}" && return
          if [ -n "$FAIL_ON" ]; then printf '\nTo accept the kinds of change under "Refused by", give the request the label npu-approved.\n'; fi
          return 1
        }
        report >"$GITHUB_STEP_SUMMARY" || status=1
        # GitHub drops a summary of more than 1 MiB.
        if [ "$(wc -c <"$GITHUB_STEP_SUMMARY")" -gt 1048576 ]; then report --summary >"$GITHUB_STEP_SUMMARY" || status=1; fi
        exit "$status"
