# With --pool-metrics an alert names its pool, and without it counts pools. `namespace` is poolkeeper's own, as OpenShift
# enforces, so the pool's is `exported_namespace`. For a runbook_url that can be clicked, see docs/install.md#monitoring.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: poolkeeper
spec:
  groups:
    - name: poolkeeper
      rules:
        - alert: PoolkeeperNoLeader
          # A pod that is down has no metrics of its own, so the shards are known from `up`.
          expr: |
            max by (namespace, shard) (up{job="poolkeeper-metrics"})
            unless max by (namespace, shard) (poolkeeper_leader{job="poolkeeper-metrics"}) == 1
            unless max by (namespace, shard) (poolkeeper_startup_awaiting{job="poolkeeper-metrics", what="hive-machinepool"}) == 1
            or absent(up{job="poolkeeper-metrics"})
          for: 10m
          labels:
            severity: critical
          annotations:
            summary: "No replica of poolkeeper is working, so changes to MachinePools have no effect."
            runbook: docs/troubleshooting.md#poolkeepernoleader
            runbook_url: docs/troubleshooting.md#poolkeepernoleader
        - alert: PoolkeeperWaiting
          # Waiting for Hive is as planned before the handover, but not for a shard that worked in the last day.
          expr: |
            max by (namespace, shard, what) (poolkeeper_startup_awaiting{job="poolkeeper-metrics", what!="hive-machinepool"}) == 1
            or (
              max by (namespace, shard, what) (poolkeeper_startup_awaiting{job="poolkeeper-metrics"}) == 1
              and on (namespace, shard) max_over_time(poolkeeper_leader{job="poolkeeper-metrics"}[1d]) == 1
            )
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "poolkeeper is not ready. It waits for {{ $labels.what }}."
            runbook: docs/troubleshooting.md#poolkeeperwaiting
            runbook_url: docs/troubleshooting.md#poolkeeperwaiting
        - alert: PoolkeeperPoolsNotSynced
          # Left out: a pool that is new, a cluster that is not meant to be synced, and what SpokesDisconnected covers.
          expr: |
            max by (namespace, shard, exported_namespace, cluster, pool, reason) (poolkeeper_pool_condition{
              condition="Synced", status!="True",
              reason!~"Initialized|ClusterPaused|ClusterHibernating|ClusterNotInstalled|ClusterNotFound",
              reason!~"ClusterUnreachable|InvalidKubeconfig|SecretUnreadable|WrongCluster|ClusterTooLarge"
            })
            or sum by (namespace, shard, reason) (poolkeeper_pools{
              condition="Synced", status!="True",
              reason!~"Initialized|ClusterPaused|ClusterHibernating|ClusterNotInstalled|ClusterNotFound",
              reason!~"ClusterUnreachable|InvalidKubeconfig|SecretUnreadable|WrongCluster|ClusterTooLarge"
            } unless on (instance) poolkeeper_pool_condition) > 0
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: >-
              {{ if $labels.pool }}MachinePool {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.pool }} is out of step with its cluster
              {{- else }}{{ $value }} MachinePools are out of step with their clusters{{ end }} ({{ $labels.reason }}).
            runbook: docs/troubleshooting.md#poolkeeperpoolsnotsynced
            runbook_url: docs/troubleshooting.md#poolkeeperpoolsnotsynced
        - alert: PoolkeeperPoolsNotReady
          expr: |
            max by (namespace, shard, exported_namespace, cluster, pool, reason) (
              poolkeeper_pool_condition{condition="Ready", status="False"}
            )
            or sum by (namespace, shard, reason) (
              poolkeeper_pools{condition="Ready", status="False"} unless on (instance) poolkeeper_pool_condition
            ) > 0
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: >-
              {{ if $labels.pool }}MachinePool {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.pool }} is not ready
              {{- else }}{{ $value }} MachinePools are not ready{{ end }} ({{ $labels.reason }}).
            runbook: docs/troubleshooting.md#poolkeeperpoolsnotready
            runbook_url: docs/troubleshooting.md#poolkeeperpoolsnotready
        - alert: PoolkeeperRolloutHalted
          expr: |
            max by (namespace, shard, exported_namespace, cluster, pool, reason) (
              poolkeeper_pool_condition{condition="Progressing", reason="RolloutHalted"}
            )
            or sum by (namespace, shard, reason) (
              poolkeeper_pools{condition="Progressing", reason="RolloutHalted"} unless on (instance) poolkeeper_pool_condition
            ) > 0
          for: 9m
          labels:
            severity: warning
          annotations:
            summary: >-
              {{ if $labels.pool }}MachinePool {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.pool }} has halted its rollout
              {{- else }}{{ $value }} MachinePools have halted their rollouts{{ end }}.
            runbook: docs/troubleshooting.md#poolkeeperrollouthalted
            runbook_url: docs/troubleshooting.md#poolkeeperrollouthalted
        - alert: PoolkeeperChangeHalted
          # Every shard counts the whole hub. The tenth minute is for the scrape and the evaluation.
          expr: max by (namespace, stage) (poolkeeper_stage_pools{state="Failing"}) > 0
          for: 9m
          labels:
            severity: critical
          annotations:
            summary: "A change has halted in stage {{ $labels.stage }}, where {{ $value }} MachinePools are failing."
            runbook: docs/troubleshooting.md#poolkeeperchangehalted
            runbook_url: docs/troubleshooting.md#poolkeeperchangehalted
        - alert: PoolkeeperChangeWaiting
          expr: max by (namespace, stage) (time() - poolkeeper_stage_oldest_change_timestamp_seconds) > 86400
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: "A change to a MachinePool has waited for over a day{{ with $labels.stage }} in stage {{ . }}{{ end }}."
            runbook: docs/troubleshooting.md#poolkeeperchangewaiting
            runbook_url: docs/troubleshooting.md#poolkeeperchangewaiting
        - alert: PoolkeeperPolicyInvalid
          expr: count by (namespace) (poolkeeper_rollout_policy_valid == 0)
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: "The RolloutPolicy cannot be followed, so every change waits. Pools still scale."
            runbook: docs/troubleshooting.md#poolkeeperpolicyinvalid
            runbook_url: docs/troubleshooting.md#poolkeeperpolicyinvalid
        - alert: PoolkeeperDrainBlocked
          # The reason comes only after the pool's grace.
          expr: |
            max by (namespace, shard, exported_namespace, cluster, pool, reason) (
              poolkeeper_pool_condition{condition="Progressing", reason="DrainBlocked"}
            )
            or sum by (namespace, shard, reason) (
              poolkeeper_pools{condition="Progressing", reason="DrainBlocked"} unless on (instance) poolkeeper_pool_condition
            ) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: >-
              {{ if $labels.pool }}MachinePool {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.pool }} has
              {{- else }}{{ $value }} MachinePools have{{ end }} a Machine that cannot be drained.
            runbook: docs/troubleshooting.md#poolkeeperdrainblocked
            runbook_url: docs/troubleshooting.md#poolkeeperdrainblocked
        - alert: PoolkeeperFallbackInUse
          expr: |
            max by (namespace, shard, exported_namespace, cluster, pool, reason) (
              poolkeeper_pool_condition{condition="FallbackInUse", status="True"}
            )
            or sum by (namespace, shard, reason) (
              poolkeeper_pools{condition="FallbackInUse", status="True"} unless on (instance) poolkeeper_pool_condition
            ) > 0
          for: 5m
          labels:
            severity: info
          annotations:
            summary: >-
              {{ if $labels.pool }}MachinePool {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.pool }} uses
              {{- else }}{{ $value }} MachinePools use{{ end }} a fallback instance type, because a zone lacks capacity.
            runbook: docs/troubleshooting.md#poolkeeperfallbackinuse
            runbook_url: docs/troubleshooting.md#poolkeeperfallbackinuse
        - alert: PoolkeeperSpokesDisconnected
          expr: |
            max by (namespace, shard, exported_namespace, cluster, state) (
              label_replace(poolkeeper_pool_condition{condition="ClusterReachable", status="False"}, "state", "$1", "reason", "(.*)")
            )
            or sum by (namespace, shard, state) (
              poolkeeper_spokes{state!~"Connected|Connecting"} unless on (instance) poolkeeper_pool_condition
            ) > 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: >-
              {{ if $labels.cluster }}Cluster {{ or $labels.exported_namespace $labels.namespace }}/{{ $labels.cluster }}
              {{- else }}{{ $value }} clusters{{ end }} cannot be managed ({{ $labels.state }}).
            runbook: docs/troubleshooting.md#poolkeeperspokesdisconnected
            runbook_url: docs/troubleshooting.md#poolkeeperspokesdisconnected
        - alert: PoolkeeperEC2CallsFailing
          # A check before a launch that is denied holds nothing up.
          expr: >-
            sum by (namespace, shard, result) (increase(poolkeeper_ec2_calls_total{result!="ok"}[20m])
            unless poolkeeper_ec2_calls_total{result="denied",action=~"DescribeImages|DescribeInstanceType.*"}) > 0
          for: 45m
          labels:
            severity: warning
          annotations:
            summary: "Calls to EC2 keep failing ({{ $labels.result }}). Pools still scale, but get no new MachineSets."
            runbook: docs/troubleshooting.md#poolkeeperec2callsfailing
            runbook_url: docs/troubleshooting.md#poolkeeperec2callsfailing
