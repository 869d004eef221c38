#!/bin/sh
# Makes sure that the browser tests have a Chromium. The argument is the environment's bin folder.
set -eu

for name in "${CHROMIUM:-chromium-headless-shell}" chromium google-chrome; do
    if command -v "$name" >/dev/null; then
        exit 0
    fi
done
if [ "$(id -u)" = 0 ] && grep -qsx 'ID=debian' /etc/os-release; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium-headless-shell >/dev/null
else
    "$1/playwright" install chromium
fi
