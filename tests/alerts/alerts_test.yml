# Each rule fires for the instance "bad", not before its time, and never for the instance "good".
rule_files:
  - ../../config/alerts.yml
evaluation_interval: 30s

tests:
  - name: down
    interval: 1m
    input_series:
      - { series: 'up{job="inventoryd", instance="bad"}', values: 1 0x5 }
      - { series: 'up{job="inventoryd", instance="good"}', values: 1x6 }
      - { series: 'up{job="other", instance="good"}', values: 0x6 }
    promql_expr_test:
      - { expr: &firing 'count by (alertname, instance) (ALERTS{alertstate="firing"})', eval_time: 90s }
      - expr: *firing
        eval_time: 2m
        exp_samples: [{ labels: '{alertname="InventorydDown", instance="bad"}', value: 1 }]

  - name: MySQL outage, which then ends
    interval: 1m
    input_series:
      - { series: 'inventoryd_mysql_up{instance="bad"}', values: 1 0 0 1 1 }
      - { series: 'inventoryd_mysql_up{instance="good"}', values: 1x4 }
    promql_expr_test:
      - { expr: *firing, eval_time: 4m }
      - expr: *firing
        eval_time: 2m
        exp_samples: [{ labels: '{alertname="InventorydMysqlDown", instance="bad"}', value: 1 }]

  - name: writes that fail although MySQL is up
    interval: 30s
    input_series:
      - { series: 'inventoryd_writable{instance="bad"}', values: 1 0x5 }
      - { series: 'inventoryd_mysql_up{instance="bad"}', values: 1x6 }
      - { series: 'inventoryd_writable{instance="good"}', values: 1 0 1x4 }
      - { series: 'inventoryd_mysql_up{instance="good"}', values: 1x6 }
    promql_expr_test:
      - { expr: *firing, eval_time: 1m }
      - expr: *firing
        eval_time: 90s
        exp_samples: [{ labels: '{alertname="InventorydWritesFail", instance="bad"}', value: 1 }]

  - name: a stuck flush
    interval: 30s
    input_series:
      - { series: 'inventoryd_flush_stuck{instance="bad"}', values: 0 1 1 }
      - { series: 'inventoryd_flush_stuck{instance="good"}', values: 0 1 0 }
    promql_expr_test:
      - { expr: *firing, eval_time: 30s }
      - expr: *firing
        eval_time: 1m
        exp_samples: [{ labels: '{alertname="InventorydFlushStuck", instance="bad"}', value: 1 }]

  - name: a long fallback, but not a short one
    interval: 1m
    input_series:
      - { series: 'inventoryd_unit_on_redis{instance="bad", unit="0"}', values: 0x6 }
      - { series: 'inventoryd_unit_on_redis{instance="bad", unit="1"}', values: 1x6 }
      - { series: 'inventoryd_unit_on_redis{instance="good", unit="0"}', values: 0 0 0 1 1 0 0 }
    promql_expr_test:
      - { expr: *firing, eval_time: 4m }
      - expr: *firing
        eval_time: 6m
        exp_samples: [{ labels: '{alertname="InventorydOnFallback", instance="bad"}', value: 1 }]

  - name: flush delay
    interval: 1m
    input_series:
      - { series: 'inventoryd_flush_delay_seconds{instance="bad"}', values: 0+20x4 }
      - { series: 'inventoryd_flush_delay_seconds{instance="good"}', values: 2x4 }
    promql_expr_test:
      - { expr: *firing, eval_time: 2m }
      - expr: *firing
        eval_time: 3m
        exp_samples: [{ labels: '{alertname="InventorydFlushBehind", instance="bad"}', value: 1 }]

  - name: unavailable calls, but not a sell-out
    interval: 1m
    input_series:
      - { series: 'inventoryd_calls_total{instance="bad", reason="OK"}', values: 0+980x10 }
      - { series: 'inventoryd_calls_total{instance="bad", reason="UNAVAILABLE"}', values: 0+20x10 }
      - { series: 'inventoryd_calls_total{instance="good", reason="INSUFFICIENT_STOCK"}', values: 0+995x10 }
      - { series: 'inventoryd_calls_total{instance="good", reason="UNAVAILABLE"}', values: 0+5x10 }
    promql_expr_test:
      - { expr: *firing, eval_time: 5m }
      - expr: *firing
        eval_time: 10m
        exp_samples: [{ labels: '{alertname="InventorydCallsUnavailable", instance="bad"}', value: 1 }]

  - name: slow freezes, but not a slow reconciliation
    interval: 1m
    input_series:
      - { series: 'inventoryd_call_seconds_bucket{instance="bad", method="Freeze", le="0.1"}', values: 0+90x15 }
      - { series: 'inventoryd_call_seconds_bucket{instance="bad", method="Freeze", le="1"}', values: 0+100x15 }
      - { series: 'inventoryd_call_seconds_bucket{instance="bad", method="Freeze", le="+Inf"}', values: 0+100x15 }
      - { series: 'inventoryd_call_seconds_bucket{instance="good", method="Reconcile", le="0.1"}', values: 0x15 }
      - { series: 'inventoryd_call_seconds_bucket{instance="good", method="Reconcile", le="1"}', values: 0+1x15 }
      - { series: 'inventoryd_call_seconds_bucket{instance="good", method="Reconcile", le="+Inf"}', values: 0+1x15 }
    promql_expr_test:
      - { expr: *firing, eval_time: 10m }
      - expr: *firing
        eval_time: 15m
        exp_samples: [{ labels: '{alertname="InventorydSlowFreeze", instance="bad"}', value: 1 }]

  - name: differences, until they are repaired
    interval: 1m
    input_series:
      - { series: 'inventoryd_reconcile_differences{instance="bad"}', values: 0 3 0 }
      - { series: 'inventoryd_reconcile_differences{instance="good"}', values: 0x2 }
    promql_expr_test:
      - { expr: *firing, eval_time: 2m }
      - expr: *firing
        eval_time: 1m
        exp_samples: [{ labels: '{alertname="InventorydStockDiffers", instance="bad"}', value: 1 }]

  - name: open alerts
    interval: 1m
    input_series:
      - { series: 'inventoryd_alerts{instance="bad"}', values: 1x5 }
      - { series: 'inventoryd_alerts{instance="good"}', values: 0x5 }
    promql_expr_test:
      - { expr: *firing, eval_time: 4m }
      - expr: *firing
        eval_time: 5m
        exp_samples: [{ labels: '{alertname="InventorydNeedsOperator", instance="bad"}', value: 1 }]
