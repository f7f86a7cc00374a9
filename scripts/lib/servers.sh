# shellcheck shell=bash
# A private Redis and MariaDB (or MySQL) on free loopback ports, and a daemon on top of them. All
# stop when the script that sourced this file exits.
# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

started=()

# Newest first, so that the daemon finishes its calls while the stores are still there.
stop_servers() {
  while ((${#started[@]})); do
    kill "${started[-1]}" 2>/dev/null || true
    wait "${started[-1]}" || true
    unset 'started[-1]'
  done
}
trap stop_servers EXIT

# In a session of its own, Ctrl-C does not reach the program before its turn.
start_process() {
  setsid setpriv --pdeathsig TERM "$@" </dev/null &
  started+=($!)
}

port_in_use() { grep -qsE "^ *[0-9]+: [0-9A-F]+:$(printf %04X "$1") [0-9A-F:]+ 0A " /proc/net/tcp{,6}; }

# From below the ports of the test suites, and those that the kernel gives to outgoing connections.
free_port() {
  local port
  while port=$((12000 + SRANDOM % 3000)) && port_in_use "$port"; do :; done
  echo "$port"
}

# Waits until COMMAND succeeds. Fails if the newest process exits first.
await() {
  until "$@"; do
    kill -0 "${started[-1]}" 2>/dev/null || return 1
    sleep 0.1
  done
}

await_port() {
  await port_in_use "$2" && return
  tail -n 20 "$3" >&2
  fail "$1 did not start; its log is $3"
}

# Redis needs no persistence: MySQL holds every acknowledged write.
start_redis() {
  local data=$1 port
  port=$(free_port)
  # Debian's redis-check-rdb is the whole server, and acts as one under that name.
  ln -sf "$(command -v redis-server || command -v redis-check-rdb)" "$data/redis-server"
  echo "requirepass $(<"$data/password")" >"$data/redis.conf"
  start_process "$data/redis-server" "$data/redis.conf" --bind 127.0.0.1 --port "$port" \
    --dir "$data" --save '' >"$data/redis.log" 2>&1
  await_port Redis "$port" "$data/redis.log"
  export INVENTORYD_REDIS=redis://127.0.0.1:$port INVENTORYD_REDIS_PASSWORD_FILE=$data/password
}

# The folder gets its name last, so that an interrupted first run leaves nothing half made.
create_mysql_data() {
  local mysqld=$1 data=$2
  local options=(--no-defaults --datadir="$data/mysql.new")
  ((EUID != 0)) || options+=(--user=root)
  rm -rf "$data/mysql.new"
  if [[ $("$mysqld" --no-defaults --version) == *MariaDB* ]]; then
    # The installer splits a path at its spaces, so it is given none. --force spares it a look-up
    # of the host's name.
    (cd "$data" && mariadb-install-db "${options[@]}" --datadir=./mysql.new --skip-test-db \
      --skip-name-resolve --force)
  else
    "$mysqld" "${options[@]}" --initialize-insecure
  fi && mv "$data/mysql.new" "$data/mysql"
}

start_mysql() {
  local data=$1 mysqld port
  mysqld=$(command -v mariadbd || command -v mysqld)
  if [[ ! -d $data/mysql ]] && ! create_mysql_data "$mysqld" "$data" >"$data/mysql.log" 2>&1; then
    tail -n 20 "$data/mysql.log" >&2
    fail "could not create a database in $data"
  fi
  cat >"$data/init.sql" <<SQL
CREATE DATABASE IF NOT EXISTS inventory;
CREATE USER IF NOT EXISTS inventory@'127.0.0.1' IDENTIFIED BY '$(<"$data/password")';
GRANT ALL ON inventory.* TO inventory@'127.0.0.1';
SQL
  port=$(free_port)
  # The socket's path is relative because its length is limited.
  local options=(--no-defaults --datadir="$data/mysql" --socket=mysql.sock --pid-file=mysql.pid
    --bind-address=127.0.0.1 --port="$port" --skip-name-resolve --skip-log-bin --loose-mysqlx=OFF
    --secure-file-priv="$data/mysql" --init-file="$data/init.sql"
    --innodb-buffer-pool-size="$(clamp $(($(free_memory_mb) / 4)) 128 2048)M"
    --loose-innodb-log-file-size=512M --loose-innodb-redo-log-capacity=512M)
  ((EUID != 0)) || options+=(--user=root)
  start_process "$mysqld" "${options[@]}" >"$data/mysql.log" 2>&1
  await_port MySQL "$port" "$data/mysql.log"
  export INVENTORYD_MYSQL=mysql://inventory@127.0.0.1:$port/inventory
  export INVENTORYD_MYSQL_PASSWORD_FILE=$data/password
}

# Starts both stores with their files in FOLDER, and exports the daemon's settings for them.
start_stores() {
  local data=$1
  # The password keeps the machine's other users out.
  mkdir -p "$data"
  chmod 700 "$data"
  exec {lock}>"$data/lock"
  flock --nonblock "$lock" || fail "$data is in use by another run"
  [[ -s $data/password ]] || od -An -N16 -tx8 /dev/urandom | tr -d ' ' >"$data/password"
  start_mysql "$data"
  start_redis "$data"
}

# For tests: the stores' files go into a new folder, $scratch, which is removed at exit.
start_scratch_stores() {
  scratch=$(mktemp -d)
  trap 'stop_servers; rm -rf "$scratch"' EXIT
  start_stores "$scratch/stores"
}

daemon_answers() { "$1/inventoryctl" --server "$2" status --quiet &>/dev/null; }

# Starts the inventoryd in FOLDER on ADDRESS, with any further options, and waits until it serves.
start_daemon() {
  local programs=$1 address=$2
  shift 2
  ! port_in_use "${address##*:}" || fail "port ${address##*:} is in use; choose another with --listen"
  start_process "$programs/inventoryd" --listen "$address" "$@"
  await daemon_answers "$programs" "$address" || fail "inventoryd did not start"
}
