#!/usr/bin/env bash
# Runs a command, having seen to it that there is a Chromium: the system's, or else Playwright's own.
set -euo pipefail
if ! command -v chromium > /dev/null; then
  if [ "$(id -u)" = 0 ] && command -v apt-get > /dev/null; then
    apt-get update -qq && apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core
  else
    playwright install chromium
  fi
fi
exec "$@"
