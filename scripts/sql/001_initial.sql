-- Every statement can run again, since DDL commits by itself and a start may be interrupted.
-- Times are UTC. Ids compare byte for byte: utf8mb4_bin ignores only trailing spaces, which no id
-- has. A `record` is what the daemon reads: a message of store.proto and its checksum. The columns
-- beside it are copies for people and indexes.

-- Stock of a SKU in a warehouse, over all lots and units.
CREATE TABLE IF NOT EXISTS inventory (
  sku VARCHAR(128) NOT NULL,
  warehouse VARCHAR(128) NOT NULL,
  available BIGINT NOT NULL DEFAULT 0,
  shortfall BIGINT NOT NULL DEFAULT 0,
  frozen BIGINT NOT NULL DEFAULT 0,
  sold BIGINT NOT NULL DEFAULT 0,
  incoming BIGINT NOT NULL DEFAULT 0,
  unshipped BIGINT NOT NULL DEFAULT 0,
  PRIMARY KEY (sku, warehouse),
  KEY by_warehouse (warehouse, sku)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Stock of one lot ('' for none). With several units a lot has a row for each unit's bucket, and
-- what is free of it is SUM(available - shortfall - moved).
CREATE TABLE IF NOT EXISTS inventory_batch (
  sku VARCHAR(128) NOT NULL,
  warehouse VARCHAR(128) NOT NULL,
  lot VARCHAR(128) NOT NULL,
  unit SMALLINT NOT NULL,
  available BIGINT NOT NULL DEFAULT 0,
  shortfall BIGINT NOT NULL DEFAULT 0,
  frozen BIGINT NOT NULL DEFAULT 0,
  sold BIGINT NOT NULL DEFAULT 0,
  incoming BIGINT NOT NULL DEFAULT 0,
  unshipped BIGINT NOT NULL DEFAULT 0,
  moved BIGINT NOT NULL DEFAULT 0,
  gains BIGINT NOT NULL DEFAULT 0,
  lot_expiry DATE,
  blocked BOOLEAN NOT NULL DEFAULT 0,
  PRIMARY KEY (sku, warehouse, lot, unit)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- The flows. Ids have no gaps and rise in commit order, and `time` never falls.
CREATE TABLE IF NOT EXISTS inventory_log (
  flow_id BIGINT NOT NULL PRIMARY KEY,
  time DATETIME(6) NOT NULL,
  kind VARCHAR(24) NOT NULL,
  reference VARCHAR(128) NOT NULL DEFAULT '',
  sku VARCHAR(128) NOT NULL DEFAULT '',
  warehouse VARCHAR(128) NOT NULL DEFAULT '',
  lot VARCHAR(128) NOT NULL DEFAULT '',
  delta_available BIGINT NOT NULL DEFAULT 0,
  delta_shortfall BIGINT NOT NULL DEFAULT 0,
  delta_frozen BIGINT NOT NULL DEFAULT 0,
  delta_sold BIGINT NOT NULL DEFAULT 0,
  delta_incoming BIGINT NOT NULL DEFAULT 0,
  delta_unshipped BIGINT NOT NULL DEFAULT 0,
  after_available BIGINT NOT NULL DEFAULT 0,
  after_shortfall BIGINT NOT NULL DEFAULT 0,
  after_frozen BIGINT NOT NULL DEFAULT 0,
  after_sold BIGINT NOT NULL DEFAULT 0,
  after_incoming BIGINT NOT NULL DEFAULT 0,
  after_unshipped BIGINT NOT NULL DEFAULT 0,
  after_sellable BIGINT NOT NULL DEFAULT 0,
  note VARCHAR(1024) NOT NULL DEFAULT '',
  actor VARCHAR(128) NOT NULL DEFAULT '',
  KEY by_sku (sku),
  KEY by_reference (reference),
  KEY by_warehouse (warehouse)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Rows are stored in order of arrival, so that random ids scatter only one narrow index.
CREATE TABLE IF NOT EXISTS reservation (
  serial BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  reservation_id VARCHAR(128) NOT NULL,
  state ENUM('frozen', 'confirmed', 'released', 'expired') NOT NULL,
  order_id VARCHAR(128) NOT NULL DEFAULT '',
  buyer_id VARCHAR(128) NOT NULL DEFAULT '',
  create_time DATETIME(6) NOT NULL,
  expire_time DATETIME(6) NOT NULL,
  record MEDIUMBLOB NOT NULL,
  UNIQUE KEY by_id (reservation_id),
  KEY by_state (state, expire_time),
  KEY by_order (order_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Who ever took from a lot, for recalls.
CREATE TABLE IF NOT EXISTS reservation_lot (
  sku VARCHAR(128) NOT NULL,
  lot VARCHAR(128) NOT NULL,
  reservation_id VARCHAR(128) NOT NULL,
  PRIMARY KEY (sku, lot, reservation_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS transfer (
  serial BIGINT NOT NULL AUTO_INCREMENT PRIMARY KEY,
  transfer_id VARCHAR(128) NOT NULL,
  state ENUM('pending', 'allocating', 'in_transit', 'received', 'completed', 'failed') NOT NULL,
  from_warehouse VARCHAR(128) NOT NULL,
  to_warehouse VARCHAR(128) NOT NULL,
  overdue_time DATETIME(6), -- NULL once it cannot become overdue
  record MEDIUMBLOB NOT NULL,
  UNIQUE KEY by_id (transfer_id),
  KEY by_state (state),
  KEY by_source (from_warehouse),
  KEY by_destination (to_warehouse),
  KEY by_overdue_time (overdue_time)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS sku (
  sku VARCHAR(128) NOT NULL PRIMARY KEY,
  safety_stock BIGINT NOT NULL DEFAULT 0,
  low_stock_threshold BIGINT NOT NULL DEFAULT 0,
  buyer_limit BIGINT NOT NULL DEFAULT 0,
  campaign VARCHAR(128) NOT NULL DEFAULT '',
  record MEDIUMBLOB NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS warehouse (
  warehouse VARCHAR(128) NOT NULL PRIMARY KEY,
  kind ENUM('domestic', 'overseas', 'supplier', 'consolidation') NOT NULL,
  priority INT NOT NULL DEFAULT 0,
  buffer BIGINT NOT NULL DEFAULT 0,
  max_feed_age_micros BIGINT NOT NULL DEFAULT 0
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Requests that took effect. `scope` is the reservation or transfer id, if there is one.
CREATE TABLE IF NOT EXISTS request (
  rpc VARCHAR(24) NOT NULL,
  scope VARCHAR(128) NOT NULL,
  request_id VARCHAR(128) NOT NULL,
  record MEDIUMBLOB NOT NULL,
  PRIMARY KEY (rpc, scope, request_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- A buyer has used SUM(moved - balance) of the limit.
CREATE TABLE IF NOT EXISTS buyer_allowance (
  sku VARCHAR(128) NOT NULL,
  campaign VARCHAR(128) NOT NULL,
  buyer_id VARCHAR(128) NOT NULL,
  unit SMALLINT NOT NULL,
  balance BIGINT NOT NULL DEFAULT 0,
  moved BIGINT NOT NULL DEFAULT 0,
  gains BIGINT NOT NULL DEFAULT 0,
  PRIMARY KEY (sku, campaign, buyer_id, unit)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Acknowledged changes, one row a batch, kept until shortly after they are flushed.
CREATE TABLE IF NOT EXISTS journal (
  unit SMALLINT NOT NULL,
  number BIGINT NOT NULL,
  entry_id BIGINT NOT NULL,
  weight INT NOT NULL,
  bytes INT NOT NULL,
  append_time DATETIME(6) NOT NULL,
  payload MEDIUMBLOB NOT NULL,
  PRIMARY KEY (unit, number)
) ENGINE = InnoDB;

-- The end of each unit's chain. `units` and `generation` are the same in every row, so that
-- whoever locks one row knows them.
CREATE TABLE IF NOT EXISTS journal_head (
  unit SMALLINT NOT NULL PRIMARY KEY,
  number BIGINT NOT NULL DEFAULT 0,
  entry_id BIGINT NOT NULL DEFAULT 0,
  weight BIGINT NOT NULL DEFAULT 0,
  epoch BIGINT NOT NULL DEFAULT 0,
  epoch_id BIGINT NOT NULL DEFAULT 0,
  sealed BOOLEAN NOT NULL DEFAULT 1,
  sealed_until DATETIME(6) NOT NULL DEFAULT '1970-01-01',
  units SMALLINT NOT NULL DEFAULT 1,
  generation BIGINT NOT NULL DEFAULT 0
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS flush_checkpoint (
  unit SMALLINT NOT NULL PRIMARY KEY,
  number BIGINT NOT NULL DEFAULT 0,
  weight BIGINT NOT NULL DEFAULT 0
) ENGINE = InnoDB;

-- Whoever writes the tables above `journal` holds the lock on this one row.
CREATE TABLE IF NOT EXISTS flush_state (
  id TINYINT NOT NULL PRIMARY KEY,
  last_flow_id BIGINT NOT NULL DEFAULT 0,
  last_flow_time DATETIME(6) NOT NULL DEFAULT '1970-01-01'
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS service_state (
  id TINYINT NOT NULL PRIMARY KEY,
  store_id CHAR(16) NOT NULL, -- keeps this database's Redis keys apart from any other's
  outage_end DATETIME(6) NOT NULL DEFAULT '1970-01-01',
  grace_end DATETIME(6) NOT NULL DEFAULT '1970-01-01',
  sweeper BIGINT NOT NULL DEFAULT 0,
  sweeper_until DATETIME(6) NOT NULL DEFAULT '1970-01-01'
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS reconcile_state (
  id TINYINT NOT NULL PRIMARY KEY,
  flow_id BIGINT NOT NULL DEFAULT 0, -- reconciled_level sums the flows up to this one
  start_time DATETIME(6) NOT NULL,
  end_time DATETIME(6),
  open_differences BIGINT NOT NULL DEFAULT 0
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS reconciled_level (
  sku VARCHAR(128) NOT NULL,
  warehouse VARCHAR(128) NOT NULL,
  lot VARCHAR(128) NOT NULL,
  free BIGINT NOT NULL,
  frozen BIGINT NOT NULL,
  sold BIGINT NOT NULL,
  incoming BIGINT NOT NULL,
  unshipped BIGINT NOT NULL,
  PRIMARY KEY (sku, warehouse, lot)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

INSERT IGNORE INTO journal_head (unit)
  WITH RECURSIVE units (unit) AS (SELECT 0 UNION ALL SELECT unit + 1 FROM units WHERE unit < 63)
  SELECT unit FROM units;
INSERT IGNORE INTO flush_checkpoint (unit) SELECT unit FROM journal_head;
INSERT IGNORE INTO flush_state (id) VALUES (1);
INSERT IGNORE INTO service_state (id, store_id) VALUES (1, LEFT(SHA2(UUID(), 256), 16));
INSERT IGNORE INTO reconcile_state (id, start_time) VALUES (1, UTC_TIMESTAMP(6))
