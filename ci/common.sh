# shellcheck shell=bash
# Copyright 2027 The mygpu authors
# SPDX-License-Identifier: MIT

# Sourced by the scripts that set up, build and test.

set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
downloads=$build/downloads
cd "$root"

# PORTABLE=1 means the build for glibc 2.28, with conda-forge's compilers.
obj=$build/obj prefix=$build/prefix toolchain=
# shellcheck disable=SC2034
if [ "${PORTABLE:-}" = 1 ]; then
   obj+=-portable prefix+=-portable toolchain=$build/toolchain
fi

system=$(. /etc/os-release 2>/dev/null && echo "${ID:-}-${VERSION_ID:-}") || true

# The systems that we can set up, and the LLVM that their SPIR-V translator fits.
case $system in
debian-12 | ubuntu-22.04 | ubuntu-24.04) llvm=15 ;;
debian-13) llvm=19 ;;
*) llvm= ;;
esac

# Mesa's search for Python stops at pyenv's shims.
PATH=$(tr : '\n' <<<"$PATH" | grep -v '/\.pyenv/' | paste -sd:)
PATH=$build/tools/bin:$build/meson/usr/bin:$PATH
export PYTHONDONTWRITEBYTECODE=1

say() {
   echo "mygpu: $*" >&2
}

die() {
   say "$@"
   exit 1
}

have() {
   command -v "$1" >/dev/null
}

on_debian_12() {
   [ "$system" = debian-12 ]
}

# Runs a command, and shows its output only if it fails.
quietly() {
   local output
   output=$("$@" 2>&1) || {
      tail -n 60 <<<"$output" >&2
      return 1
   }
}

# usage: apt_from TYPE SUITE COMMAND...
# Runs apt-get on another suite of the system's mirror, in private state.
apt_from() (
   # shellcheck disable=SC2016
   mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' |
      head -n 1)
   # Images often ship without apt's lists.
   [ -n "$mirror" ] || mirror=$(apt-get update --print-uris |
      sed -n "s|^'\(.*\)/dists/[a-z]*/InRelease'.*|\1|p" | head -n 1)
   [ -n "$mirror" ] || exit 1

   state=$(mktemp -d)
   trap 'rm -rf "$state"' EXIT
   mkdir -p "$state/lists/partial"
   echo "$1 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
      "$mirror $2 main" >"$state/sources.list"

   apt=(apt-get -o "Dir::Etc::SourceList=$state/sources.list"
      -o Dir::Etc::SourceParts=- -o "Dir::State::Lists=$state/lists"
      -o "Dir::Cache=$state" -o "APT::Sandbox::User=$(id -un)")

   cd "$downloads"
   quietly "${apt[@]}" update && quietly "${apt[@]}" "${@:3}"
)

# usage: list_libraries FOLDER BINARY...
# What the binaries load, other than glibc and what is in the folder.
list_libraries() {
   LD_LIBRARY_PATH=$1 ldd "${@:2}" |
      sed -n 's|/bin/\.\./|/|; s/.* => \(.*\) (0x.*/\1/p' |
      grep -vE '/lib(c|m|dl|rt|pthread)\.so' | { grep -vF "$1/" || true; } |
      sort -u
}

# The system's Python is the one that has the system's modules.
if [ -n "$llvm" ]; then
   PATH=$build/tools/bin:$build/meson/usr/bin:/usr/lib/llvm-$llvm/bin:/usr/bin:$PATH
fi
