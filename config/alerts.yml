# Prometheus alert rules for inventoryd, scraped under the job name "inventoryd".
groups:
  - name: inventoryd
    rules:
      - alert: InventorydDown
        expr: up{job="inventoryd"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} does not answer"
          runbook: |
            Other daemons go on serving, and no acknowledged write is lost.
            Read the end of its log. A bad setting, a denied MySQL login or a newer schema stops it
            at start with a message. It keeps nothing on disk, so it can be started anywhere.

      - alert: InventorydMysqlDown
        expr: inventoryd_mysql_up == 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} has no MySQL primary that commits, so writes fail"
          runbook: |
            `inventoryctl status` says why. Bring MySQL back, or promote a replica that has every
            commit; service resumes unaided. If the primary lacks commits, see docs/availability.md.

      - alert: InventorydWritesFail
        expr: min_over_time(inventoryd_writable[30s]) == 0 and inventoryd_mysql_up == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} reaches MySQL but cannot serve writes"
          runbook: |
            `inventoryctl status` gives MySQL's error. Look for a full disk, or for a session that
            has locked our tables.

      - alert: InventorydFlushStuck
        expr: inventoryd_flush_stuck == 1
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: "Nothing is being flushed, so writes stop once the backlog is full"
          runbook: |
            Look in MySQL for a session that has locked our tables, or for a full disk.
            `inventoryctl status` on the daemon that tries to flush gives the error.

      - alert: InventorydOnFallback
        expr: inventoryd_unit_on_redis == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Unit {{ $labels.unit }} is served from MySQL"
          runbook: |
            Answers stay right, but slower. `inventoryctl status` shows the unit's last error.
            One daemon that cannot reach Redis keeps the unit on MySQL for all, so ask each daemon.
            Redis may come back empty; the unit returns to it unaided.

      - alert: InventorydFlushBehind
        expr: inventoryd_flush_delay_seconds > 15
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "The tables trail the writes by {{ $value | humanizeDuration }}"
          runbook: |
            Lists are stale, and writers wait once the backlog reaches max-backlog.
            `inventoryctl status` names a flush that fails. Otherwise look in MySQL for a
            transaction that holds locks, a full disk, or a buffer pool too small for the indexes.

      - alert: InventorydCallsUnavailable
        expr: |
          sum by (instance) (rate(inventoryd_calls_total{reason="UNAVAILABLE"}[5m]))
            / sum by (instance) (rate(inventoryd_calls_total[5m])) > 0.01
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} turns away {{ $value | humanizePercentage }} of its calls"
          runbook: |
            Deal with a MySQL or flush alert first. Without one, the daemon is overloaded:
            `inventoryctl top` shows the rates. Have callers use Batch, or add a daemon.

      - alert: InventorydSlowFreeze
        expr: |
          histogram_quantile(0.99,
            sum by (instance, le) (rate(inventoryd_call_seconds_bucket{method="Freeze"}[5m]))) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "1% of freezes on {{ $labels.instance }} take over {{ $value | humanizeDuration }}"
          runbook: |
            Each reply waits for one MySQL commit, so check the latency of MySQL's disk first.
            Then check `inventoryctl top` for a full backlog or a unit on MySQL.

      - alert: InventorydStockDiffers
        expr: inventoryd_reconcile_differences > 0
        labels: { severity: critical }
        annotations:
          summary: "Reconciliation found {{ $value }} differences"
          runbook: |
            `inventoryctl reconcile` names them. Find what wrote to the tables or to Redis directly.
            `inventoryctl reconcile --repair` then rebuilds the quantities from the flow log.

      - alert: InventorydNeedsOperator
        expr: inventoryd_alerts > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has {{ $value }} open alerts"
          runbook: |
            `inventoryctl status` lists them, and the log has the details.
            For a damaged row, see "Damaged rows" in docs/operations.md.
