#!/usr/bin/env bash
# A shop's whole day with the inventoryctl in PATH, on the daemon in INVENTORYCTL_SERVER.
# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/../../scripts/lib/common.sh"

# In this zone it is about noon, so the day does not end meanwhile.
export TZ
TZ=SHOP$(($(date -u +%-H) - 12))
today=$(date +%F)
soon=$(date -d '20 days' +%F)

ctl() { inventoryctl "$@" >/dev/null; }
equal() { [[ $1 == "$2" ]] || fail "expected:"$'\n'"$2"$'\n'"but got:"$'\n'"$1"; }
refused() {
  local reason=$1 answer
  shift
  ! answer=$(inventoryctl "$@" 2>&1) || fail "not refused: $*"
  [[ $answer == *"$reason"* ]] || fail "expected $reason in: $answer"
}
rows() { inventoryctl report "$@" --csv | tail -n +2; }
sellable() { inventoryctl stock "$1" | awk '$2 == "(total)" { print $8 }'; }

# Goods come in: a delivery, and a purchase order that arrives one short.
ctl warehouse set osaka --priority 1
ctl warehouse set tokyo --priority 2
ctl receive matcha=10@osaka --lot M1 --expiry "$soon"
ctl transfer create po-1 matcha=9 --to tokyo
ctl transfer receive po-1 matcha=8 --lot M2 --expiry 2090-01-31
ctl transfer cancel po-1
equal "$(sellable matcha)" 18
opening=$(date -u +%FT%T.%6NZ)

# A sale.
ctl freeze sale-1 matcha=3 --order 1001
ctl confirm sale-1
ctl ship sale-1

# A short pick: one of two is not on Osaka's shelf, and goes out from Tokyo.
ctl freeze sale-2 matcha=2 --confirm
ctl reallocate sale-2 matcha=1 --missing --to tokyo
ctl ship sale-2
equal "$(sellable matcha)" 12

# Two come back, and one of them turns out broken.
ctl return sale-1 matcha=2 --disposition set-aside
ctl set-aside matcha=1@osaka --lot M1 --put-back
ctl adjust matcha=-1@osaka --lot M1 --set-aside --note broken
equal "$(sellable matcha)" 13

# A recall stops the lot, and finds who bought it.
ctl lot block matcha M2 --note 'supplier recall'
equal "$(sellable matcha)" 6
refused INSUFFICIENT_STOCK freeze sale-3 matcha=7
equal "$(inventoryctl reservations --sku matcha --lot M2 | awk 'NR > 1 { print $1 }')" sale-2

# The evening's count finds one less than the books.
ctl count matcha=5@osaka --lot M1

# Month end, before and after the flows are archived.
for _ in log archive; do
  equal "$(rows sales --from "${today%-*}-01" --sku matcha)" "$today,matcha,3"
  equal "$(rows stock --prefix matcha)" $'matcha,osaka,M1,5,5,0,0,0,0,0\nmatcha,tokyo,M2,7,7,0,0,0,0,0'
  equal "$(rows stock --prefix matcha --at "$opening" | cut -d, -f2-4)" $'osaka,M1,10\ntokyo,M2,8'
  equal "$(rows expiring)" "matcha,osaka,M1,$soon,5,5,0"
  ctl archive --before now
done
ctl reconcile
