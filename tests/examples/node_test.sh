#!/usr/bin/env bash
# Type-checks the Node example, and runs its test against the daemon in BUILD_FOLDER.
# shellcheck source=scripts/lib/servers.sh
source "$(dirname "$0")/../../scripts/lib/servers.sh"

build=$(realpath "${1:?usage: node_test.sh BUILD_FOLDER}")
cd "$root/examples/order-service"
npm ci --ignore-scripts
npm run build

start_scratch_stores
address=127.0.0.1:$(free_port)
start_daemon "$build" "$address"
INVENTORY_SERVER=$address npm test
