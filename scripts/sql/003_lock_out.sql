-- Format 3, second half. Writes pause from here on, so nothing may take long.

-- With the next two new names, a running daemon of 0.1.1 can neither poll, flush nor fall back.
ALTER TABLE flush_state
  ADD sealed_writes BIGINT NOT NULL DEFAULT 0, -- commits that bypassed the journal
  ADD last_serial BIGINT NOT NULL DEFAULT 0, -- reservations above it do not count yet
  ADD writer BIGINT NOT NULL DEFAULT 0, -- random, and new with each commit
  ADD flush_rate BIGINT NOT NULL DEFAULT 0, -- see StoreState
  ADD last_plain_cursor BIGINT NOT NULL DEFAULT 0, -- feed cursors up to it may be a bare number
  ADD old_flows BIGINT NOT NULL DEFAULT 0, -- flows up to it are read from old_inventory_log
  RENAME COLUMN last_flow_time TO log_time;

ALTER TABLE journal_head
  ADD term BIGINT NOT NULL DEFAULT 0, -- the same in every row
  RENAME COLUMN sealed_until TO veto_until;

UPDATE journal_head SET sealed = 1;

-- Nor can it read a head, and so join an epoch that opens before it has polled.
ALTER TABLE flush_checkpoint RENAME COLUMN weight TO flushed_weight;

-- This also waits for a flush that is still writing reservations.
DROP TABLE IF EXISTS hold_checkpoint, reconciled_level;

-- `inventory` becomes a view: see CounterRows::AddedByView.
RENAME TABLE inventory TO shelf;

ALTER TABLE shelf ADD set_aside BIGINT NOT NULL DEFAULT 0, ADD waiting BIGINT NOT NULL DEFAULT 0;

-- Large tables flush more slowly, so the backlog starts small until that has been measured.
UPDATE flush_state SET last_plain_cursor = last_flow_id, old_flows = last_flow_id,
  last_serial = (SELECT COALESCE(MAX(serial), 0) FROM reservation),
  flush_rate = IF(last_flow_id > 1000000, 20000, 0);

UPDATE upgrade_task, flush_state SET goal = IF(task = 'flows', old_flows, last_serial)
  WHERE task IN ('flows', 'orders');

UPDATE reconcile_state SET flow_id = 0, archived_flow = COALESCE(
  (SELECT flow_id - 1 FROM old_inventory_log WHERE kind <> 'archive' ORDER BY flow_id LIMIT 1),
  (SELECT last_flow_id FROM flush_state));

SELECT archived_flow INTO @archived FROM reconcile_state;
UPDATE reconcile_state SET archived_time = COALESCE((SELECT time FROM old_inventory_log
  WHERE old_inventory_log.flow_id <= @archived ORDER BY old_inventory_log.flow_id DESC LIMIT 1),
  '1970-01-01');

UPDATE warehouse JOIN (SELECT warehouse, ROW_NUMBER() OVER (ORDER BY warehouse) AS place
  FROM warehouse) AS sorted USING (warehouse) SET number = place - 1;

INSERT IGNORE INTO reservation_due (block, due)
  SELECT serial >> 8, MIN(expire_time) FROM reservation FORCE INDEX (by_state)
  WHERE state = 'frozen' GROUP BY serial >> 8
