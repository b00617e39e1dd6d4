#!/usr/bin/env bash
# Fails if "make generate" would change a file. It works on a copy, so the
# checkout stays as it is, uncommitted edits included.
set -euo pipefail
cd "$(dirname "$0")/../.."

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
internal/tools/copy-checkout.sh "$copy"
cd "$copy"
make --no-print-directory generate
git add --intent-to-add .
if ! git --no-pager diff --stat --exit-code; then
  echo 'These generated files are stale. Run "make generate".' >&2
  exit 1
fi
