#!/bin/sh
# Makes sure that the browser tests have a Chromium and, where it can be installed, an nginx and
# a LibreOffice Calc. The argument is the environment's bin folder.
set -eu
PATH="$PATH:/usr/sbin"

has_any() {
    for name in "$@"; do
        if command -v "$name" >/dev/null; then
            return 0
        fi
    done
    return 1
}

is_root_on() {
    [ "$(id -u)" = 0 ] && grep -qsxE "ID=($1)" /etc/os-release
}

if ! has_any "${CHROMIUM:-chromium-headless-shell}" chromium google-chrome; then
    if is_root_on debian; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium-headless-shell >/dev/null
    else
        "$1/playwright" install chromium
    fi
fi
# The build without a user interface is enough to open and convert a file.
if ! has_any soffice && is_root_on 'debian|ubuntu'; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        libreoffice-calc-nogui >/dev/null || echo "No LibreOffice: its test will be skipped." >&2
fi
# Only the program is unpacked. Installing the package would also start a server on port 80.
if ! has_any nginx "$1/nginx" && is_root_on 'debian|ubuntu'; then
    folder=$(mktemp -d)
    chown _apt "$folder"
    apt-get update -qq
    (cd "$folder" && apt-get download -qq nginx && dpkg-deb --extract nginx_*.deb .)
    cp "$folder/usr/sbin/nginx" "$1/" || echo "No nginx: its test will be skipped." >&2
    rm -r "$folder"
fi
