#!/usr/bin/env bash
# Installs BUILD_FOLDER outside the checkout. The daemon from the .deb then serves an outside CMake
# project, built against the result of `cmake --install`.
# shellcheck source=scripts/lib/servers.sh
source "$(dirname "$0")/../../scripts/lib/servers.sh"

build=$(realpath "${1:?usage: install_test.sh BUILD_FOLDER}")

expect() { [[ $1 =~ $2 ]] || fail "expected /$2/ in: $1"; }
files_under() { (cd "$1" && find . -type f -printf '%f\n' | sort); }

start_scratch_stores
cd "$scratch"

cmake --install "$build" --prefix first-place >/dev/null
mv first-place installed
! grep -rF "$root" installed --include '*.cmake' || fail "the CMake package refers to the checkout"
cp -r "$root/examples/cpp" outside
cmake -S outside -B outside/build -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH="$PWD/installed"
cmake --build outside/build

cpack --config "$build/CPackConfig.cmake" -B debs
for deb in debs/inventoryd_*.deb debs/libinventoryd-dev_*.deb; do
  dpkg-deb --extract "$deb" unpacked
done
diff <(files_under installed) <(files_under unpacked)
expect "$(dpkg-deb --field debs/inventoryd_*.deb Depends)" 'libgrpc.*libhiredis'
expect "$(<unpacked/usr/lib/systemd/system/inventoryd.service)" 'User=inventoryd'
installed/bin/inventoryd --check-config --config installed/share/inventoryd/inventoryd.toml

export INVENTORYCTL_SERVER
INVENTORYCTL_SERVER=127.0.0.1:$(free_port)
PATH=$PWD/unpacked/usr/bin:$PATH
start_daemon unpacked/usr/bin "$INVENTORYCTL_SERVER"

inventoryctl receive tea=1
expect "$(outside/build/checkout "$INVENTORYCTL_SERVER" order-1 tea)" '^held tea'
expect "$(outside/build/checkout "$INVENTORYCTL_SERVER" order-2 tea 2>&1)" '^refused: INSUFFICIENT'
inventoryctl confirm order-1
expect "$(inventoryctl --json stock tea)" '"sold": ?"?1\b'

for file in man/man1/inventoryctl.1 bash-completion/completions/inventoryctl; do
  [[ -s unpacked/usr/share/$file ]] || fail "the package lacks $file"
done
manual=$(groff -man -ww -Tascii -P-cbou unpacked/usr/share/man/man1/inventoryctl.1 2>groff.log)
[[ ! -s groff.log ]] || fail "$(<groff.log)"
expect "$manual" 'inventoryctl lot block.*--note'

completions() (
  # shellcheck source=/dev/null
  source unpacked/usr/share/bash-completion/completions/inventoryctl
  set +e
  # shellcheck disable=SC2034 # The script reads them.
  COMP_WORDS=(inventoryctl "$@") COMP_CWORD=$#
  _inventoryctl
  echo "${COMPREPLY[*]}"
)
expect "$(completions rec)" '^receive reconcile$'
expect "$(completions --json lot u)" '^unblock update$'
expect "$(completions transfer receive t1 --allow-e)" '^--allow-excess$'

"$root/tests/packaging/shop_day.sh"
