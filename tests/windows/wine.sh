#!/bin/bash
# Runs Windows CPython under Wine. It needs x86_64 Debian, root and micromamba.
#
#   wine.sh setup DIR [PACKAGE ...]   install Wine, and put Python and Windows wheels in DIR
#   wine.sh python DIR [ARG ...]      run that Python in the current folder, with no network
set -euo pipefail
verb=${1:?setup or python}
dir=$(realpath -m "${2:?a folder outside the project}")
shift 2
here=$(dirname "$(realpath "$0")")
export WINEPREFIX="$dir/wine" WINEDEBUG=-all

offline() {
    unshare --net sh -c 'ip link set lo up; "$@"; code=$?; wineserver -w; exit $code' sh "$@"
}

install_wine() {
    if ! hash wine ip x86_64-w64-mingw32-gcc 2>/dev/null; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
            wine wine64 iproute2 gcc-mingw-w64-x86-64-win32
    fi
    mkdir -p "$dir"
    offline sh -c 'wineboot -i; winecfg -v win10' >/dev/null 2>&1
    # Wine's PowerShell runs nothing and exits 0. Without it, the tests that need one skip.
    rm -rf "$WINEPREFIX"/drive_c/windows/{system32,syswow64}/WindowsPowerShell
    x86_64-w64-mingw32-gcc -shared -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" \
        "$here/bcryptprimitives.c" -ladvapi32
}

install_python() {
    if [ ! -f "$1/python.exe" ]; then
        micromamba create -y -q -p "$1" --platform win-64 -c conda-forge "python=$2"
    fi
    rm -rf "${1:?}/lib"  # micromamba puts pip there, and under Wine it hides `Lib`
}

install_wheels() {
    # pip reads markers for this system, so it does not see that Windows needs colorama.
    python3 -m pip install -q --upgrade --target "$dir/python/Lib/site-packages" \
        --platform win_amd64 --python-version 3.11 --only-binary=:all: \
        click markdown-it-py regress colorama hypothesis pytest pyyaml \
        mdformat mdformat-gfm skills-ref "$@"
}

case $verb in
setup)
    install_wine
    install_python "$dir/python" 3.11
    install_python "$dir/old-python" 3.10
    install_wheels "$@"
    ;;
python)
    export OLD_PYTHON="Z:$dir/old-python/python.exe"  # for tests/test_old_python.py
    # Under Wine, Python starts only if its output goes to pipes or a terminal.
    exec 4>&1
    { offline wine "$dir/python/python.exe" "$@" </dev/null 2>&3 | cat >&4; } 3>&1 | cat >&2
    ;;
*)
    echo "wine.sh: setup or python, not $verb" >&2
    exit 2
    ;;
esac
