#!/usr/bin/env bash
# Runs a command with Quarto on PATH. Where there is none, conda-forge's is installed in .tools/.
set -euo pipefail
if command -v quarto >/dev/null; then exec "$@"; fi
if ! command -v micromamba >/dev/null; then
  echo "The site needs Quarto: install it from quarto.org, or install micromamba and run this again." >&2
  exit 2
fi
prefix="$(cd "$(dirname "$0")/.." && pwd)/.tools/quarto"
[ -x "$prefix/bin/quarto" ] || micromamba create -q -y -p "$prefix" -c conda-forge quarto
exec micromamba run -p "$prefix" "$@"
