# Copy to .github/workflows/. It fails a pull request whose rendered directory is
# not what the policy gives. Set two variables in the repository's settings:
#   NPU_RENDER_URL     where you keep the Linux archive that "make dist" builds
#   NPU_RENDER_SHA256  its checksum, from SHA256SUMS
name: npu
on:
  pull_request:
    paths: [npu/**]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
    - uses: actions/checkout@v4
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
    - name: Check the rendered directory
      run: npu-render render npu/policy.yaml -o npu/rendered --check
