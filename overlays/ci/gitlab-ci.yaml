# A job to include in .gitlab-ci.yml. It checks every cluster of a merge request, and links one
# report from there. If the registry asks for a login, give the project the CI/CD variables
# NPU_REGISTRY_USER and NPU_REGISTRY_PASSWORD.
npu:
  # Any image with bash and git, and with skopeo or else apt-get.
  image: buildpack-deps:bookworm-scm
  rules:
  - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    # The image that the job takes npu-render from. Render with the same release.
    NPU_RENDER_IMAGE: localhost/npu-render:dev
    # Where the job works, from the top of the repository.
    DIRECTORY: .
    # The policies' folders there: paths or patterns, with spaces between them.
    POLICIES: clusters/*/
    # The committed output, in each of those folders. Make it "" if you commit none.
    RENDERED: rendered
    # These kinds of change fail the job, until the merge request has the label npu-approved
    # and a new pipeline runs.
    FAIL_ON: restart,prune,replace,access,resource,layout,label
    GIT_DEPTH: "0"
  before_script:
  - |
    command -v skopeo || { apt-get update -qq && apt-get install -y -qq --no-install-recommends skopeo; }
    cd "$(mktemp -d)"
    if [ -n "${NPU_REGISTRY_USER:-}" ]; then
      export REGISTRY_AUTH_FILE="$PWD/auth.json"
      skopeo login --username "$NPU_REGISTRY_USER" --password-stdin "${NPU_RENDER_IMAGE%%/*}" <<<"$NPU_REGISTRY_PASSWORD"
    fi
    # skopeo takes no tag beside a digest.
    skopeo copy --quiet "docker://$(sed -E 's/:[^:/]+@/@/' <<<"$NPU_RENDER_IMAGE")" dir:image
    layer=$(skopeo inspect --format '{{index .Layers 0}}' dir:image)
    tar -xzf "image/${layer#*:}" usr/local/bin/npu-render
    export PATH="$PWD/usr/local/bin:$PATH"
  script:
  - |
    cd "$CI_PROJECT_DIR/$DIRECTORY"
    status=0 stale=
    # The first is set only where the checkout is already merged with the target branch.
    base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    case ",${CI_MERGE_REQUEST_LABELS:-}," in *,npu-approved,*) FAIL_ON= ;; esac
    # The patterns reach npu-render unexpanded, so that it finds removed clusters too.
    read -ra policies <<<"$POLICIES"
    compared=("${policies[@]}")
    if [ -n "$RENDERED" ]; then
      # The first install needs no label: the base branch has no output that it could disturb.
      git grep -q '' "$base" -- ':/*npu-render.lock' || FAIL_ON=
      compared=("${policies[@]/%//$RENDERED}")
      for policy in $POLICIES; do
        npu-render render "$policy" -o "${policy%/}/$RENDERED" --check || status=1 stale=yes
      done
    fi
    npu-render validate --strict "${policies[@]}" || status=1
    report() {
      if [ -n "$stale" ]; then printf '**A rendered folder is stale, so this report leaves changes out.** Render it, and commit.\n\n'; fi
      npu-render diff --base "$base" --format markdown --fail-on "$FAIL_ON" "${compared[@]}" && return
      if [ -n "$FAIL_ON" ]; then printf '\nTo accept the kinds of change under "Refused by", give the request the label npu-approved.\n'; fi
      return 1
    }
    report >"$CI_PROJECT_DIR/npu-report.md" || status=1
    exit "$status"
  artifacts:
    when: always
    expose_as: NPU report
    paths: [npu-report.md]
