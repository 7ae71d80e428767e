#!/usr/bin/env bash
# Runs a command with Quarto on PATH. Where there is none, conda-forge's goes into .tools/, or its makers' into .venv/.
set -euo pipefail
root="$(cd "$(dirname "$0")/.." && pwd)"
if command -v quarto >/dev/null; then exec "$@"; fi
if command -v micromamba >/dev/null; then
  prefix="$root/.tools/quarto"
  [ -x "$prefix/bin/quarto" ] || micromamba create -q -y -p "$prefix" -c conda-forge quarto
  exec micromamba run -p "$prefix" "$@"
fi
"$root/.venv/bin/pip" install quarto-cli
PATH="$root/.venv/bin:$PATH" exec "$@"
