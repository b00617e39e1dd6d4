#!/usr/bin/env bash
# Copies the working tree, less ignored files, into a new Git repository at $1,
# with every file staged.
set -euo pipefail
mkdir -p "$1"
target=$(cd "$1" && pwd)
cd "$(dirname "$0")/../.."

git ls-files -z --cached --others --exclude-standard |
  while IFS= read -r -d '' file; do [[ ! -e $file ]] || printf '%s\0' "$file"; done |
  tar -c --null -T - | tar -x -C "$target"
git -C "$target" init -q
git -C "$target" add -A
