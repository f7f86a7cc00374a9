#!/usr/bin/env bash
# Renders the manifests, and starts the daemon in BUILD_FOLDER with their settings and secrets, laid
# out as a pod would have them. Only the addresses and folders are this machine's.
# shellcheck source=scripts/lib/servers.sh
source "$(dirname "$0")/../../scripts/lib/servers.sh"

build=$(realpath "${1:?usage: kubernetes_test.sh BUILD_FOLDER}")
rendered=$(kustomize build "$root/deploy/kubernetes")
values_of() { sed -n "s/^[ -]*$1: //p" <<<"$rendered"; }
[[ $(values_of kind | sort | xargs) == 'ConfigMap Deployment PodDisruptionBudget Service' ]] ||
  fail "unexpected kinds in: $rendered"

start_scratch_stores
pod=$scratch/pod
while read -r folder; do mkdir -p "$pod$folder"; done < <(values_of mountPath)
while IFS=': ' read -r name value; do
  [[ $name != INVENTORYD_REDIS && $name != INVENTORYD_MYSQL ]] || continue
  [[ $value != /* ]] || value=$pod$value
  export "$name=$value"
done < <(grep -oE 'INVENTORYD_[A-Z_]+: .*' <<<"$rendered")

cp "$scratch/stores/password" "$INVENTORYD_REDIS_PASSWORD_FILE"
cp "$scratch/stores/password" "$INVENTORYD_MYSQL_PASSWORD_FILE"
export INVENTORYCTL_TOKEN=0123456789abcdef INVENTORYCTL_TLS_CA=$INVENTORYD_TLS_CERT
echo "operator admin $INVENTORYCTL_TOKEN" >"$INVENTORYD_TOKENS_FILE"
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=inventoryd -addext subjectAltName=IP:127.0.0.1 \
  -keyout "$INVENTORYD_TLS_KEY" -out "$INVENTORYD_TLS_CERT" 2>/dev/null
"$build/inventoryd" --check-config

address=127.0.0.1:$(free_port)
metrics=127.0.0.1:$(free_port)
start_daemon "$build" "$address" --metrics-listen "$metrics"
"$build/inventoryctl" --server "$address" receive tea=1
[[ $(values_of path | wc -l) == 2 ]] || fail "expected two probes"
for probe in $(values_of path); do
  curl --silent --show-error --fail --noproxy '*' "http://$metrics$probe"
done
