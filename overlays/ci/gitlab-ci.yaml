# Include it in .gitlab-ci.yml. It checks every cluster of a merge request, and links one
# report from there. Set two variables in the project's CI/CD settings:
#   NPU_RENDER_URL     where you keep the Linux archive that "make dist" builds
#   NPU_RENDER_SHA256  its checksum, from SHA256SUMS
npu:
  # Any image with bash, curl and git.
  image: buildpack-deps:bookworm-scm
  rules:
  - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    # Paths or patterns, with spaces between them.
    POLICIES: clusters/*/
    # If you commit the output, such as clusters/*/rendered.
    RENDERED: ""
    # These kinds of change fail the job, until the merge request has the label npu-approved
    # and a new pipeline runs.
    FAIL_ON: restart,prune,replace,access,resource,label
    GIT_DEPTH: "0"
  before_script:
  - |
    tools=$(mktemp -d)
    curl -fsSL -o "$tools/npu-render.tar.gz" "$NPU_RENDER_URL"
    echo "$NPU_RENDER_SHA256  $tools/npu-render.tar.gz" | sha256sum -c
    tar -xzf "$tools/npu-render.tar.gz" -C "$tools" --strip-components=1
    export PATH="$tools:$PATH"
  script:
  - |
    status=0
    case ",${CI_MERGE_REQUEST_LABELS:-}," in *,npu-approved,*) FAIL_ON= ;; esac
    for directory in $RENDERED; do
      npu-render render "$(dirname "$directory")" -o "$directory" --check || status=1
    done
    # The patterns reach npu-render unexpanded, so that it finds removed clusters too.
    read -ra policies <<<"$POLICIES"
    read -ra compared <<<"${RENDERED:-$POLICIES}"
    npu-render validate --strict "${policies[@]}" || status=1
    # The first is set only where the checkout is already merged with the target branch.
    base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    npu-render diff --base "$base" --format markdown --fail-on "$FAIL_ON" "${compared[@]}" >npu-report.md || status=1
    exit "$status"
  artifacts:
    when: always
    expose_as: NPU report
    paths: [npu-report.md]
