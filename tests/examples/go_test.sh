#!/usr/bin/env bash
# Generates Go from the protos as docs/clients.md says, into a module of the user's own.
# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/../../scripts/lib/common.sh"

out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
cd "$root/proto"
protoc --go_out="$out" --go_opt=paths=source_relative inventory/v1/*.proto
cd "$out/inventory/v1"
[[ $(grep -h '^package ' ./*.pb.go | sort -u) == 'package inventoryv1' ]] || fail "not one package"
# Only then does it work under any module path.
! grep -E '^\s+(\w+ )?"inventoryd/' ./*.pb.go || fail "it imports itself"
