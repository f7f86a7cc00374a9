-- Moves up to 100,000 of the flows before @before (UTC) to inventory_log_archive. Each level keeps
-- one flow of the kind 'archive' with the sum of all that were moved, so its flows still add up.
-- It is safe while daemons serve. Run one at a time, until it reports 0. See docs/operations.md.
CREATE TABLE IF NOT EXISTS inventory_log_archive LIKE inventory_log;

SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED;
SELECT COALESCE(MAX(flow_id), 0), COUNT(*) INTO @last, @moved
FROM (SELECT flow_id, time FROM inventory_log WHERE kind <> 'archive'
      ORDER BY flow_id LIMIT 100000) oldest
WHERE time < @before;

CREATE TEMPORARY TABLE level_sum AS
SELECT MAX(flow_id) AS flow_id, MAX(time) AS time, sku, warehouse, lot,
       SUM(delta_available) AS available, SUM(delta_shortfall) AS shortfall,
       SUM(delta_frozen) AS frozen, SUM(delta_sold) AS sold,
       SUM(delta_incoming) AS incoming, SUM(delta_unshipped) AS unshipped
FROM inventory_log WHERE flow_id <= @last AND sku <> '' AND warehouse <> ''
GROUP BY sku, warehouse, lot;

BEGIN;
INSERT INTO inventory_log_archive
SELECT * FROM inventory_log WHERE flow_id <= @last AND kind <> 'archive';
DELETE FROM inventory_log WHERE flow_id <= @last;
INSERT INTO inventory_log (
  flow_id, time, kind, sku, warehouse, lot,
  delta_available, delta_shortfall, delta_frozen, delta_sold, delta_incoming, delta_unshipped,
  after_available, after_shortfall, after_frozen, after_sold, after_incoming, after_unshipped)
SELECT flow_id, time, 'archive', sku, warehouse, lot,
       available, shortfall, frozen, sold, incoming, unshipped,
       available, shortfall, frozen, sold, incoming, unshipped
FROM level_sum;

-- A reconciliation checkpoint inside the range would count some of it twice.
SELECT flow_id < @last INTO @checkpoint_inside FROM reconcile_state FOR UPDATE;
UPDATE reconcile_state SET flow_id = 0 WHERE @checkpoint_inside;
DELETE FROM reconciled_level WHERE @checkpoint_inside;
COMMIT;

DROP TEMPORARY TABLE level_sum;
SELECT @moved AS flows_archived;
