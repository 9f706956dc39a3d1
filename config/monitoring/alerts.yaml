apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: poolkeeper
spec:
  groups:
    - name: poolkeeper
      rules:
        - alert: PoolkeeperNoLeader
          expr: |
            max by (namespace, shard) (poolkeeper_leader{job="poolkeeper-metrics"}) == 0
            or absent(poolkeeper_leader{job="poolkeeper-metrics"})
          for: 10m
          labels:
            severity: critical
          annotations:
            summary: "No replica of poolkeeper is working, so changes to MachinePools have no effect."
            runbook_url: docs/operations.md#poolkeepernoleader
        - alert: PoolkeeperWaiting
          expr: max by (namespace, shard, what) (poolkeeper_startup_awaiting) == 1
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "poolkeeper is not ready. It waits for {{ $labels.what }}."
            runbook_url: docs/operations.md#poolkeeperwaiting
        - alert: PoolkeeperPoolsNotSynced
          expr: sum by (namespace, shard, reason) (poolkeeper_pools{condition="Synced", status="False"}) > 0
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: "{{ $value }} MachinePools are out of step with their clusters ({{ $labels.reason }})."
            runbook_url: docs/operations.md#poolkeeperpoolsnotsynced
        - alert: PoolkeeperPoolsNotReady
          expr: sum by (namespace, shard, reason) (poolkeeper_pools{condition="Ready", status="False"}) > 0
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: "{{ $value }} MachinePools are not ready ({{ $labels.reason }})."
            runbook_url: docs/operations.md#poolkeeperpoolsnotready
        - alert: PoolkeeperSpokesDisconnected
          expr: sum by (namespace, shard, state) (poolkeeper_spokes{state!~"Connected|Connecting"}) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "{{ $value }} clusters cannot be managed ({{ $labels.state }})."
            runbook_url: docs/operations.md#poolkeeperspokesdisconnected
        - alert: PoolkeeperEC2CallsFailing
          expr: sum by (namespace, shard, result) (increase(poolkeeper_ec2_calls_total{result!="ok"}[20m])) > 0
          for: 45m
          labels:
            severity: warning
          annotations:
            summary: "Calls to EC2 keep failing ({{ $labels.result }}). Pools still scale, but get no new MachineSets."
            runbook_url: docs/operations.md#poolkeeperec2callsfailing
