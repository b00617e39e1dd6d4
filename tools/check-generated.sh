#!/usr/bin/env bash
# Fails if "make generate" would change a file. It works on a copy, so the
# checkout stays as it is, uncommitted edits included.
set -euo pipefail
cd "$(dirname "$0")/.."

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
git ls-files -z --cached --others --exclude-standard |
  while IFS= read -r -d '' file; do [[ ! -e $file ]] || printf '%s\0' "$file"; done |
  tar -c --null -T - | tar -x -C "$copy"

cd "$copy"
git init -q
git add -A
make --no-print-directory generate
git add --intent-to-add .
if ! git --no-pager diff --stat --exit-code; then
  echo 'These generated files are stale. Run "make generate".' >&2
  exit 1
fi
