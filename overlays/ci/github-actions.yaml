# Copy to .github/workflows/npu.yaml. It checks every cluster of a pull request, and puts
# one report in the job's summary. Set two variables in the repository's settings:
#   NPU_RENDER_URL     where you keep the Linux archive that "make dist" builds
#   NPU_RENDER_SHA256  its checksum, from SHA256SUMS
name: npu
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
permissions:
  contents: read
env:
  # Paths or patterns, with spaces between them.
  POLICIES: clusters/*/
  # If you commit the output, such as clusters/*/rendered.
  RENDERED: ""
  # These kinds of change fail the job, until the pull request has the label npu-approved.
  FAIL_ON: restart,prune,replace,access,resource,label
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
        URL: ${{ vars.NPU_RENDER_URL }}
        SHA256: ${{ vars.NPU_RENDER_SHA256 }}
      run: |
        cd "$RUNNER_TEMP"
        curl -fsSL -o npu-render.tar.gz "$URL"
        echo "$SHA256  npu-render.tar.gz" | sha256sum -c
        mkdir npu-render
        tar -xzf npu-render.tar.gz -C npu-render --strip-components=1
        echo "$PWD/npu-render" >>"$GITHUB_PATH"
    - name: Check every cluster
      env:
        APPROVED: ${{ contains(github.event.pull_request.labels.*.name, 'npu-approved') }}
      run: |
        status=0
        if [ "$APPROVED" = true ]; then FAIL_ON=; fi
        for directory in $RENDERED; do
          npu-render render "$(dirname "$directory")" -o "$directory" --check || status=1
        done
        # The patterns reach npu-render unexpanded, so that it finds removed clusters too.
        read -ra policies <<<"$POLICIES"
        read -ra compared <<<"${RENDERED:-$POLICIES}"
        npu-render validate --strict "${policies[@]}" || status=1
        report() {
          npu-render diff --base HEAD^1 --format markdown --fail-on "$FAIL_ON" "$@" "${compared[@]}" >"$GITHUB_STEP_SUMMARY"
        }
        report || status=1
        # GitHub drops a summary of more than 1 MiB.
        if [ "$(wc -c <"$GITHUB_STEP_SUMMARY")" -gt 1048576 ]; then report --summary || status=1; fi
        exit "$status"
