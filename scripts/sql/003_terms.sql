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

-- The two new names lock out a running 0.1.1 daemon, whose answers could rest on commits that are
-- not durable: it can then neither poll, flush nor fall back.
ALTER TABLE flush_state
  ADD sealed_writes BIGINT NOT NULL DEFAULT 0, -- commits that bypassed the journal
  ADD last_plain_cursor BIGINT, -- feed cursors up to this flow may be a bare number
  RENAME COLUMN last_flow_time TO log_time;
ALTER TABLE journal_head
  ADD term BIGINT NOT NULL DEFAULT 0, -- the same in every row
  RENAME COLUMN sealed_until TO veto_until;
UPDATE flush_state SET last_plain_cursor = last_flow_id WHERE last_plain_cursor IS NULL
