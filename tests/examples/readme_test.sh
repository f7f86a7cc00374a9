#!/usr/bin/env bash
# Runs the README's grpcurl commands, twice, against the inventoryd in FOLDER.
# shellcheck source=scripts/lib/servers.sh
source "$(dirname "$0")/../../scripts/lib/servers.sh"

programs=${1:?usage: readme_test.sh FOLDER}
start_scratch_stores
address=127.0.0.1:$(free_port)
start_daemon "$programs" "$address"

commands=$(sed -n "/^grpcurl /,/^\`\`\`/{/^\`\`\`/d;s/127.0.0.1:50051/$address/;p}" "$root/README.md")
for round in first second; do
  output=$(bash -ec "$commands")
  [[ $output =~ \"total\":[^}]*\"available\":\ \"7\"[^}]*\"sold\":\ \"3\" ]] ||
    fail "the $round round did not leave 7 available and 3 sold: $output"
done
echo "The README's commands leave 7 available and 3 sold."
