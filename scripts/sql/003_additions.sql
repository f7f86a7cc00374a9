-- Format 3, first half: all that can be added while daemons of release 0.1.1 go on serving.

-- A term is the time for which one server process is the primary of this database. A restart, a
-- failover, a restore or a copy begins a new one, which records how far the one before had come.
CREATE TABLE IF NOT EXISTS term (
  term BIGINT NOT NULL PRIMARY KEY, -- when it began, in microseconds
  previous BIGINT NOT NULL,
  server CHAR(64) NOT NULL,
  place CHAR(64) NOT NULL,
  marks TEXT NOT NULL, -- the last entry of each unit, then flush_state.sealed_writes
  last_serial BIGINT NOT NULL, -- of the table `reservation`
  UNIQUE KEY by_previous (previous)
) ENGINE = InnoDB;

-- A daemon's report that this database lacks commits of a term. Nothing is written until each
-- report is withdrawn or accepted.
CREATE TABLE IF NOT EXISTS loss (
  term BIGINT NOT NULL,
  daemon BIGINT NOT NULL,
  time DATETIME(6) NOT NULL,
  description VARCHAR(1024) NOT NULL,
  accepted BOOLEAN NOT NULL DEFAULT 0,
  PRIMARY KEY (term, daemon)
) ENGINE = InnoDB;

-- Something to commit, for a daemon that has nothing else to write.
CREATE TABLE IF NOT EXISTS heartbeat (
  slot SMALLINT NOT NULL PRIMARY KEY,
  beats BIGINT NOT NULL DEFAULT 0
) ENGINE = InnoDB;
INSERT IGNORE INTO heartbeat (slot) SELECT unit FROM flush_checkpoint;

-- What an upgrade still has to do, and how far it has come. Empty once it is over.
CREATE TABLE IF NOT EXISTS upgrade_task (
  task VARCHAR(16) NOT NULL PRIMARY KEY,
  position BIGINT NOT NULL DEFAULT 0,
  goal BIGINT NOT NULL DEFAULT 0
) ENGINE = InnoDB;

-- A number for whatever a flow can be about. For an event or a notice, some ids are empty.
CREATE TABLE IF NOT EXISTS level (
  level INT UNSIGNED NOT NULL PRIMARY KEY,
  sku VARCHAR(128) NOT NULL,
  warehouse VARCHAR(128) NOT NULL,
  lot VARCHAR(128) NOT NULL,
  UNIQUE KEY by_ids (sku, warehouse, lot)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- The rows behind the view inventory_log. Those above flush_state.last_flow_id do not count yet.
CREATE TABLE IF NOT EXISTS flow (
  flow_id BIGINT NOT NULL PRIMARY KEY,
  time DATETIME(6) NOT NULL,
  kind TINYINT UNSIGNED NOT NULL, -- FlowKind of store.proto
  level INT UNSIGNED NOT NULL,
  reservation BIGINT, -- its serial, in place of `reference`
  reference VARCHAR(128) NOT NULL DEFAULT '',
  note VARCHAR(1024) NOT NULL DEFAULT '',
  actor VARCHAR(128) NOT NULL DEFAULT '',
  amounts VARBINARY(1024) NOT NULL, -- see flow_row.h
  KEY by_level (level, flow_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- An operation's flows are adjacent. This says where they begin, unless the reservation does.
CREATE TABLE IF NOT EXISTS flow_run (
  reference_crc INT UNSIGNED NOT NULL, -- CRC32(reference)
  first_flow BIGINT NOT NULL,
  PRIMARY KEY (reference_crc, first_flow)
) ENGINE = InnoDB;

-- What each count, write-off and find changed, so that a later count as of a past time need not
-- read all flows since. A count that is its level's first flow has no row.
CREATE TABLE IF NOT EXISTS level_count (
  level INT UNSIGNED NOT NULL,
  flow_id BIGINT NOT NULL,
  kind TINYINT UNSIGNED NOT NULL,
  difference BIGINT NOT NULL,
  free_after BIGINT NOT NULL, -- available less shortfall
  PRIMARY KEY (level, flow_id)
) ENGINE = InnoDB;

-- The levels that a large count found right. They get no flow, and their rows do not change.
CREATE TABLE IF NOT EXISTS count_mark (
  request_id VARCHAR(128) NOT NULL PRIMARY KEY,
  time DATETIME(6) NOT NULL,
  first_sku VARCHAR(128) NOT NULL,
  last_sku VARCHAR(128) NOT NULL,
  record MEDIUMBLOB NOT NULL,
  KEY by_time (time, first_sku, last_sku)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Each level's flows up to reconcile_state.flow_id, added up.
CREATE TABLE IF NOT EXISTS level_sum (
  level INT UNSIGNED NOT NULL PRIMARY KEY,
  amounts VARBINARY(1024) NOT NULL
) ENGINE = InnoDB;

-- Archived flows, for people and for reports. Its oldest rows may be dumped and deleted.
CREATE TABLE IF NOT EXISTS inventory_log_archive (
  flow_id BIGINT NOT NULL PRIMARY KEY,
  time DATETIME(6) NOT NULL,
  kind VARCHAR(24) NOT NULL,
  reference VARCHAR(128) NOT NULL,
  sku VARCHAR(128) NOT NULL,
  warehouse VARCHAR(128) NOT NULL,
  lot VARCHAR(128) NOT NULL,
  delta_available BIGINT NOT NULL,
  delta_shortfall BIGINT NOT NULL,
  delta_frozen BIGINT NOT NULL,
  delta_sold BIGINT NOT NULL,
  delta_incoming BIGINT NOT NULL,
  delta_unshipped BIGINT NOT NULL,
  after_available BIGINT NOT NULL,
  after_shortfall BIGINT NOT NULL,
  after_frozen BIGINT NOT NULL,
  after_sold BIGINT NOT NULL,
  after_incoming BIGINT NOT NULL,
  after_unshipped BIGINT NOT NULL,
  after_sellable BIGINT NOT NULL,
  note VARCHAR(1024) NOT NULL,
  actor VARCHAR(128) NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Apart, since the archiving script of 0.1.1 may have made the table.
ALTER TABLE inventory_log_archive
  ADD sku_sellable BIGINT,
  ADD delta_set_aside BIGINT NOT NULL DEFAULT 0,
  ADD after_set_aside BIGINT NOT NULL DEFAULT 0,
  ADD delta_waiting BIGINT NOT NULL DEFAULT 0,
  ADD after_waiting BIGINT NOT NULL DEFAULT 0;

ALTER TABLE inventory_log_archive ADD KEY by_level (sku, warehouse, lot);

-- A SKU's totals are the sum of its rows.
CREATE TABLE IF NOT EXISTS sku_total (
  sku VARCHAR(128) NOT NULL,
  unit SMALLINT NOT NULL,
  available BIGINT NOT NULL DEFAULT 0,
  shortfall BIGINT NOT NULL DEFAULT 0,
  frozen BIGINT NOT NULL DEFAULT 0,
  sold BIGINT NOT NULL DEFAULT 0,
  incoming BIGINT NOT NULL DEFAULT 0,
  unshipped BIGINT NOT NULL DEFAULT 0,
  set_aside BIGINT NOT NULL DEFAULT 0,
  waiting BIGINT NOT NULL DEFAULT 0,
  offered BIGINT NOT NULL DEFAULT 0, -- sellable, before safety stock
  listed BIGINT NOT NULL DEFAULT 0, -- levels
  PRIMARY KEY (sku, unit)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS lot (
  sku VARCHAR(128) NOT NULL,
  lot VARCHAR(128) NOT NULL,
  record MEDIUMBLOB NOT NULL,
  PRIMARY KEY (sku, lot)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS shelf_page (
  sku VARCHAR(128) NOT NULL,
  warehouse VARCHAR(128) NOT NULL,
  page VARCHAR(8) NOT NULL,
  record MEDIUMBLOB NOT NULL,
  PRIMARY KEY (sku, warehouse, page)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- A shelf's pre-orders. The page '' has their sums, and the others their ids.
CREATE TABLE IF NOT EXISTS waiting_list (
  sku VARCHAR(128) NOT NULL,
  warehouse VARCHAR(128) NOT NULL,
  page VARCHAR(20) NOT NULL,
  left_short BIGINT NOT NULL DEFAULT 0,
  record MEDIUMBLOB NOT NULL,
  PRIMARY KEY (sku, page, warehouse)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

CREATE TABLE IF NOT EXISTS kit_component (
  kit VARCHAR(128) NOT NULL,
  sku VARCHAR(128) NOT NULL,
  quantity BIGINT NOT NULL,
  PRIMARY KEY (kit, sku),
  KEY by_sku (sku)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Parts whose kits may be due a notice.
CREATE TABLE IF NOT EXISTS changed_part (
  sku VARCHAR(128) NOT NULL PRIMARY KEY,
  writer BIGINT NOT NULL -- as flush_state.writer, at the last change
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4 COLLATE = utf8mb4_bin;

-- Blocks of 256 serials that may have open holds, none of which ends before `due`.
CREATE TABLE IF NOT EXISTS reservation_due (
  block BIGINT NOT NULL PRIMARY KEY,
  due DATETIME(6) NOT NULL,
  writer BIGINT NOT NULL DEFAULT 0, -- as flush_state.writer, when a hold was last added
  KEY by_due (due)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS reservation_order (
  order_crc INT UNSIGNED NOT NULL, -- CRC32(order_id)
  serial BIGINT NOT NULL,
  PRIMARY KEY (order_crc, serial)
) ENGINE = InnoDB;

-- From here on, `record` leaves out what the other columns say.
ALTER TABLE reservation
  ADD first_flow BIGINT NOT NULL DEFAULT 0, -- where the flows of its first two steps begin
  ADD second_flow BIGINT NOT NULL DEFAULT 0;

-- The first five are a level's facts: see quantities.h. Only one of its rows has them.
ALTER TABLE inventory_batch
  ADD standing BIGINT NOT NULL DEFAULT 0,
  ADD feed_time BIGINT NOT NULL DEFAULT 0,
  ADD count_time BIGINT NOT NULL DEFAULT 0,
  ADD counted BIGINT NOT NULL DEFAULT 0,
  ADD sales_at_count BIGINT NOT NULL DEFAULT 0,
  ADD level INT UNSIGNED NOT NULL DEFAULT 0, -- 0 until it has a flow in this format
  ADD last_flow BIGINT NOT NULL DEFAULT 0,
  ADD set_aside BIGINT NOT NULL DEFAULT 0,
  ADD waiting BIGINT NOT NULL DEFAULT 0;

ALTER TABLE sku
  ADD format TINYINT NOT NULL DEFAULT 2, -- of `record`
  ADD terms_version BIGINT NOT NULL DEFAULT 0,
  ADD deleted BOOLEAN NOT NULL DEFAULT 0,
  ADD min_shelf_days INT NOT NULL DEFAULT 0,
  ADD is_kit BOOLEAN NOT NULL DEFAULT 0,
  -- when it will have unsettled shelves, or pre-orders to serve
  ADD due DATETIME(6);
ALTER TABLE sku ADD KEY by_due (due);

ALTER TABLE warehouse
  MODIFY kind ENUM('domestic', 'overseas', 'supplier', 'consolidation', 'store') NOT NULL,
  ADD last_resort BOOLEAN NOT NULL DEFAULT 0,
  ADD time_zone VARCHAR(128) NOT NULL DEFAULT '',
  ADD number INT NOT NULL DEFAULT 0,
  ADD closed BOOLEAN NOT NULL DEFAULT 0,
  ADD deleted BOOLEAN NOT NULL DEFAULT 0,
  ADD terms_version BIGINT NOT NULL DEFAULT 0,
  -- all its SKUs have caught up with this one
  ADD swept_version BIGINT NOT NULL DEFAULT 0;

ALTER TABLE reconcile_state
  ADD archived_flow BIGINT NOT NULL DEFAULT 0, -- up to this one, the log has only sums
  ADD archived_time DATETIME(6) NOT NULL DEFAULT '1970-01-01';

INSERT IGNORE INTO upgrade_task (task)
  VALUES ('lock out'), ('journal'), ('skus'), ('orders'), ('flows'), ('clean up');

-- Last, since a daemon of 0.1.1 can flush no more after it.
RENAME TABLE inventory_log TO old_inventory_log
