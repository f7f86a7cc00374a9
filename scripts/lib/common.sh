# shellcheck shell=bash
# Sourced by every script.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
readonly root
# Debian keeps database servers out of an ordinary user's path.
PATH=$PATH:/usr/sbin

say() { printf '%s\n' "$*" >&2; }

fail() {
  say "${0##*/}: $*"
  exit 1
}

has() { command -v "$1" >/dev/null; }

# Prints the comment at the head of the running script.
usage() { sed -n '2,/^[^#]/{/shellcheck/d;s/^# \?//p}' "$0"; }

# The memory that may still be used, within a container's limit if there is one.
free_memory_mb() {
  local free limit=max
  free=$(awk '/^MemAvailable:/ { print int($2 / 1024) }' /proc/meminfo)
  [[ -r /sys/fs/cgroup/memory.max ]] && limit=$(</sys/fs/cgroup/memory.max)
  [[ $limit != max ]] && ((limit >> 20 < free)) && free=$((limit >> 20))
  echo "$free"
}

# Prints VALUE, held between LOW and HIGH.
clamp() { echo $(($1 < $2 ? $2 : $1 > $3 ? $3 : $1)); }

# One compiler for each core, as long as each can have 2 GB.
compile_jobs() { clamp $(($(free_memory_mb) / 2048)) 1 "$(nproc)"; }

# The build folder for a list of sanitizers, which may be empty.
build_folder() { echo "$root/build${1:+-${1//,/-}}"; }

# Installs conda-forge PACKAGES in .cache/NAME, unless they are there, and prints that folder.
conda_environment() {
  local prefix=$root/.cache/$1
  shift
  if [[ ! -f $prefix/.packages || $(<"$prefix/.packages") != "$*" ]]; then
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge "$@" >&2 ||
      fail "could not install $* from conda-forge"
    echo "$*" >"$prefix/.packages"
  fi
  echo "$prefix"
}
