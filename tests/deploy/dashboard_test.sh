#!/usr/bin/env bash
# Has a real Prometheus scrape the daemon in BUILD_FOLDER, and asks it each of the dashboard's queries.
# shellcheck source=scripts/lib/servers.sh
source "$(dirname "$0")/../../scripts/lib/servers.sh"

build=$(realpath "${1:?usage: dashboard_test.sh BUILD_FOLDER}")
readonly most_rounds=40

start_scratch_stores
export INVENTORYCTL_SERVER
INVENTORYCTL_SERVER=127.0.0.1:$(free_port)
metrics=127.0.0.1:$(free_port)
start_daemon "$build" "$INVENTORYCTL_SERVER" --metrics-listen "$metrics"

sed -e "s/inventoryd:9464/$metrics/; s/15s/1s/; s|- alerts.yml|- $root/config/alerts.yml|" \
  "$root/config/prometheus.yml" >"$scratch/prometheus.yml"
port=$(free_port)
start_process prometheus --config.file "$scratch/prometheus.yml" \
  --storage.tsdb.path "$scratch/series" --web.listen-address "127.0.0.1:$port" \
  >"$scratch/prometheus.log" 2>&1
await_port Prometheus "$port" "$scratch/prometheus.log"

has_figures() {
  curl --silent --noproxy '*' "http://127.0.0.1:$port/api/v1/query" \
    --data-urlencode "query=${1//\$__rate_interval/1m}" |
    jq --exit-status 'any(.data.result[]; .value[1] != "NaN")' &>/dev/null
}

mapfile -t waiting < <(jq --raw-output '.panels[].targets[].expr' "$root/config/grafana-dashboard.json")
count=${#waiting[@]}
((count > 0)) || fail "the dashboard has no queries"
for ((round = 0; round < most_rounds && ${#waiting[@]} > 0; ++round)); do
  "$build/inventoryctl" receive tea=1 >/dev/null
  sleep 1
  for index in "${!waiting[@]}"; do
    ! has_figures "${waiting[index]}" || unset 'waiting[index]'
  done
done
((${#waiting[@]} == 0)) || fail "no figures from: ${waiting[*]}"
say "All $count queries have figures."
