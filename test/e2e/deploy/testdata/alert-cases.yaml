# For `promtool test rules`.
rule_files: [rules.yaml]
tests:
  - name: waiting for Hive before the handover pages nobody
    interval: 1m
    input_series:
      - series: 'up{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0"}'
        values: 1x60
      - series: 'poolkeeper_leader{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0"}'
        values: 0x60
      - series: 'poolkeeper_startup_awaiting{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", what="hive-machinepool"}'
        values: 1x60
    promql_expr_test:
      - {expr: ALERTS, eval_time: 55m, exp_samples: []}

  - name: waiting for Hive after the handover is a warning
    interval: 1m
    input_series:
      - series: 'up{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0"}'
        values: 1x60
      - series: 'poolkeeper_leader{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0"}'
        values: 1x10 0x50
      - series: 'poolkeeper_startup_awaiting{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", what="hive-machinepool"}'
        values: 0x10 1x50
    alert_rule_test:
      - alertname: PoolkeeperWaiting
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: poolkeeper, shard: default, what: hive-machinepool}
            exp_annotations: {summary: "poolkeeper is not ready. It waits for hive-machinepool."}
      - alertname: PoolkeeperNoLeader
        eval_time: 30m
        exp_alerts: []

  - name: a shard that waits for anything else, or is down, has no leader
    interval: 1m
    input_series:
      - series: 'up{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0"}'
        values: 1x60
      - series: 'poolkeeper_leader{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0"}'
        values: 0x60
      - series: 'poolkeeper_startup_awaiting{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", what="crd"}'
        values: 1x60
      - series: 'poolkeeper_startup_awaiting{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", what="hive-machinepool"}'
        values: 0x60
      - series: 'up{job="poolkeeper-metrics", namespace="poolkeeper", shard="b", instance="b-0"}'
        values: 0x60
    alert_rule_test:
      - alertname: PoolkeeperNoLeader
        eval_time: 9m
        exp_alerts: []
      - alertname: PoolkeeperNoLeader
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: poolkeeper, shard: default}
            exp_annotations: {summary: "No replica of poolkeeper is working, so changes to MachinePools have no effect."}
          - exp_labels: {severity: critical, namespace: poolkeeper, shard: b}
            exp_annotations: {summary: "No replica of poolkeeper is working, so changes to MachinePools have no effect."}
      - alertname: PoolkeeperWaiting
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: poolkeeper, shard: default, what: crd}
            exp_annotations: {summary: "poolkeeper is not ready. It waits for crd."}

  - name: nothing is scraped
    interval: 1m
    input_series:
      - series: 'other{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0"}'
        values: 1x60
    alert_rule_test:
      - alertname: PoolkeeperNoLeader
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: critical, job: poolkeeper-metrics}
            exp_annotations: {summary: "No replica of poolkeeper is working, so changes to MachinePools have no effect."}

  - name: PoolsNotSynced names the pool in the shard with --pool-metrics, and counts in the other
    interval: 1m
    input_series:
      - series: 'poolkeeper_pool_condition{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", exported_namespace="prod", cluster="eu", pool="eu-worker", condition="Synced", status="False", reason="SubnetMismatch"}'
        values: 1x60
      - series: 'poolkeeper_pools{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", condition="Synced", status="False", reason="SubnetMismatch"}'
        values: 1x60
      - series: 'poolkeeper_pools{job="poolkeeper-metrics", namespace="poolkeeper", shard="b", instance="b-0", condition="Synced", status="False", reason="SubnetMismatch"}'
        values: 3x60
    alert_rule_test:
      - alertname: PoolkeeperPoolsNotSynced
        eval_time: 29m
        exp_alerts: []
      - alertname: PoolkeeperPoolsNotSynced
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: poolkeeper, shard: default, exported_namespace: prod, cluster: eu, pool: eu-worker, reason: SubnetMismatch}
            exp_annotations: {summary: "MachinePool prod/eu-worker is out of step with its cluster (SubnetMismatch)."}
          - exp_labels: {severity: warning, namespace: poolkeeper, shard: b, reason: SubnetMismatch}
            exp_annotations: {summary: "3 MachinePools are out of step with their clusters (SubnetMismatch)."}

  - name: PoolsNotReady names the pool in the shard with --pool-metrics, and counts in the other
    interval: 1m
    input_series:
      - series: 'poolkeeper_pool_condition{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", exported_namespace="prod", cluster="eu", pool="eu-worker", condition="Ready", status="False", reason="MachineFailed"}'
        values: 1x60
      - series: 'poolkeeper_pools{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", condition="Ready", status="False", reason="MachineFailed"}'
        values: 1x60
      - series: 'poolkeeper_pools{job="poolkeeper-metrics", namespace="poolkeeper", shard="b", instance="b-0", condition="Ready", status="False", reason="MachineFailed"}'
        values: 3x60
    alert_rule_test:
      - alertname: PoolkeeperPoolsNotReady
        eval_time: 29m
        exp_alerts: []
      - alertname: PoolkeeperPoolsNotReady
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: poolkeeper, shard: default, exported_namespace: prod, cluster: eu, pool: eu-worker, reason: MachineFailed}
            exp_annotations: {summary: "MachinePool prod/eu-worker is not ready (MachineFailed)."}
          - exp_labels: {severity: warning, namespace: poolkeeper, shard: b, reason: MachineFailed}
            exp_annotations: {summary: "3 MachinePools are not ready (MachineFailed)."}

  - name: RolloutHalted names the pool in the shard with --pool-metrics, and counts in the other
    interval: 1m
    input_series:
      - series: 'poolkeeper_pool_condition{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", exported_namespace="prod", cluster="eu", pool="eu-worker", condition="Progressing", status="False", reason="RolloutHalted"}'
        values: 1x60
      - series: 'poolkeeper_pools{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", condition="Progressing", status="False", reason="RolloutHalted"}'
        values: 1x60
      - series: 'poolkeeper_pools{job="poolkeeper-metrics", namespace="poolkeeper", shard="b", instance="b-0", condition="Progressing", status="False", reason="RolloutHalted"}'
        values: 3x60
    alert_rule_test:
      - alertname: PoolkeeperRolloutHalted
        eval_time: 8m
        exp_alerts: []
      - alertname: PoolkeeperRolloutHalted
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: poolkeeper, shard: default, exported_namespace: prod, cluster: eu, pool: eu-worker, reason: RolloutHalted}
            exp_annotations: {summary: "MachinePool prod/eu-worker has halted its rollout."}
          - exp_labels: {severity: warning, namespace: poolkeeper, shard: b, reason: RolloutHalted}
            exp_annotations: {summary: "3 MachinePools have halted their rollouts."}

  - name: a halted change pages once within ten minutes, however many shards count it
    interval: 1m
    input_series:
      - series: 'poolkeeper_stage_pools{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", stage="canary", state="Failing"}'
        values: 2x60
      - series: 'poolkeeper_stage_pools{job="poolkeeper-metrics", namespace="poolkeeper", shard="b", instance="b-0", stage="canary", state="Failing"}'
        values: 2x60
      - series: 'poolkeeper_stage_pools{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", stage="production", state="Failing"}'
        values: 0x60
    alert_rule_test:
      - alertname: PoolkeeperChangeHalted
        eval_time: 8m
        exp_alerts: []
      - alertname: PoolkeeperChangeHalted
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: poolkeeper, stage: canary}
            exp_annotations: {summary: "A change has halted in stage canary, where 2 MachinePools are failing."}

  - name: a change has waited a day, in a stage or under a pause without stages
    interval: 1m
    input_series:
      - series: 'poolkeeper_stage_oldest_change_timestamp_seconds{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", stage="production"}'
        values: 0x1600
      - series: 'poolkeeper_stage_oldest_change_timestamp_seconds{job="poolkeeper-metrics", namespace="poolkeeper", shard="b", instance="b-0"}'
        values: 3600x1600
    alert_rule_test:
      - alertname: PoolkeeperChangeWaiting
        eval_time: 23h59m
        exp_alerts: []
      - alertname: PoolkeeperChangeWaiting
        eval_time: 25h10m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: poolkeeper, stage: production}
            exp_annotations: {summary: "A change to a MachinePool has waited for over a day in stage production."}
          - exp_labels: {severity: warning, namespace: poolkeeper}
            exp_annotations: {summary: "A change to a MachinePool has waited for over a day."}

  - name: one shard cannot follow the policy
    interval: 1m
    input_series:
      - series: 'poolkeeper_rollout_policy_valid{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0"}'
        values: 1x60
      - series: 'poolkeeper_rollout_policy_valid{job="poolkeeper-metrics", namespace="poolkeeper", shard="b", instance="b-0"}'
        values: 0x60
    alert_rule_test:
      - alertname: PoolkeeperPolicyInvalid
        eval_time: 14m
        exp_alerts: []
      - alertname: PoolkeeperPolicyInvalid
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: poolkeeper}
            exp_annotations: {summary: "The RolloutPolicy cannot be followed, so every change waits. Pools still scale."}

  - name: DrainBlocked names the pool in the shard with --pool-metrics, and counts in the other
    interval: 1m
    input_series:
      - series: 'poolkeeper_pool_condition{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", exported_namespace="prod", cluster="eu", pool="eu-worker", condition="Progressing", status="True", reason="DrainBlocked"}'
        values: 1x60
      - series: 'poolkeeper_pools{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", condition="Progressing", status="True", reason="DrainBlocked"}'
        values: 1x60
      - series: 'poolkeeper_pools{job="poolkeeper-metrics", namespace="poolkeeper", shard="b", instance="b-0", condition="Progressing", status="True", reason="DrainBlocked"}'
        values: 3x60
    alert_rule_test:
      - alertname: PoolkeeperDrainBlocked
        eval_time: 14m
        exp_alerts: []
      - alertname: PoolkeeperDrainBlocked
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: poolkeeper, shard: default, exported_namespace: prod, cluster: eu, pool: eu-worker, reason: DrainBlocked}
            exp_annotations: {summary: "MachinePool prod/eu-worker has a Machine that cannot be drained."}
          - exp_labels: {severity: warning, namespace: poolkeeper, shard: b, reason: DrainBlocked}
            exp_annotations: {summary: "3 MachinePools have a Machine that cannot be drained."}

  - name: FallbackInUse names the pool in the shard with --pool-metrics, and counts in the other
    interval: 1m
    input_series:
      - series: 'poolkeeper_pool_condition{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", exported_namespace="prod", cluster="eu", pool="eu-worker", condition="FallbackInUse", status="True", reason="ZoneLacksCapacity"}'
        values: 1x60
      - series: 'poolkeeper_pools{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", condition="FallbackInUse", status="True", reason="ZoneLacksCapacity"}'
        values: 1x60
      - series: 'poolkeeper_pools{job="poolkeeper-metrics", namespace="poolkeeper", shard="b", instance="b-0", condition="FallbackInUse", status="True", reason="ZoneLacksCapacity"}'
        values: 3x60
    alert_rule_test:
      - alertname: PoolkeeperFallbackInUse
        eval_time: 4m
        exp_alerts: []
      - alertname: PoolkeeperFallbackInUse
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: info, namespace: poolkeeper, shard: default, exported_namespace: prod, cluster: eu, pool: eu-worker, reason: ZoneLacksCapacity}
            exp_annotations: {summary: "MachinePool prod/eu-worker uses a fallback instance type, because a zone lacks capacity."}
          - exp_labels: {severity: info, namespace: poolkeeper, shard: b, reason: ZoneLacksCapacity}
            exp_annotations: {summary: "3 MachinePools use a fallback instance type, because a zone lacks capacity."}

  - name: a scrape with honorLabels names the pool too
    interval: 1m
    input_series:
      - series: 'poolkeeper_pool_condition{job="poolkeeper-metrics", namespace="prod", shard="default", instance="default-0", cluster="eu", pool="eu-worker", condition="Ready", status="False", reason="MachineFailed"}'
        values: 1x60
      - series: 'poolkeeper_pools{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", condition="Ready", status="False", reason="MachineFailed"}'
        values: 1x60
    alert_rule_test:
      - alertname: PoolkeeperPoolsNotReady
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: prod, shard: default, cluster: eu, pool: eu-worker, reason: MachineFailed}
            exp_annotations: {summary: "MachinePool prod/eu-worker is not ready (MachineFailed)."}

  - name: a cluster that is out of reach has one alert, however many pools it has
    interval: 1m
    input_series:
      - series: 'poolkeeper_pool_condition{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", exported_namespace="prod", cluster="eu", pool="eu-worker", condition="ClusterReachable", status="False", reason="WrongCluster"}'
        values: 1x60
      - series: 'poolkeeper_pool_condition{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", exported_namespace="prod", cluster="eu", pool="eu-infra", condition="ClusterReachable", status="False", reason="WrongCluster"}'
        values: 1x60
      - series: 'poolkeeper_pool_condition{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", exported_namespace="prod", cluster="eu", pool="eu-worker", condition="Synced", status="Unknown", reason="WrongCluster"}'
        values: 1x60
      - series: 'poolkeeper_spokes{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", state="WrongCluster"}'
        values: 1x60
      - series: 'poolkeeper_spokes{job="poolkeeper-metrics", namespace="poolkeeper", shard="b", instance="b-0", state="ClusterUnreachable"}'
        values: 2x60
    alert_rule_test:
      - alertname: PoolkeeperSpokesDisconnected
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: poolkeeper, shard: default, exported_namespace: prod, cluster: eu, state: WrongCluster}
            exp_annotations: {summary: "Cluster prod/eu cannot be managed (WrongCluster)."}
          - exp_labels: {severity: warning, namespace: poolkeeper, shard: b, state: ClusterUnreachable}
            exp_annotations: {summary: "2 clusters cannot be managed (ClusterUnreachable)."}
      - alertname: PoolkeeperPoolsNotSynced
        eval_time: 31m
        exp_alerts: []

  - name: calls to EC2 keep failing
    interval: 1m
    input_series:
      - series: 'poolkeeper_ec2_calls_total{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", action="DescribeSubnets", result="denied"}'
        values: 0+1x60
    alert_rule_test:
      - alertname: PoolkeeperEC2CallsFailing
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: poolkeeper, shard: default, result: denied}
            exp_annotations: {summary: "Calls to EC2 keep failing (denied). Pools still scale, but get no new MachineSets."}

  - name: a fleet that is well is quiet
    interval: 1m
    input_series:
      - series: 'up{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0"}'
        values: 1x60
      - series: 'poolkeeper_leader{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0"}'
        values: 1x60
      - series: 'up{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="standby"}'
        values: 1x60
      - series: 'poolkeeper_leader{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="standby"}'
        values: 0x60
      - series: 'poolkeeper_startup_awaiting{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", what="crd"}'
        values: 0x60
      - series: 'poolkeeper_spokes{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", state="Connected"}'
        values: 1x60
      - series: 'poolkeeper_pool_condition{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", exported_namespace="prod", cluster="eu", pool="eu-worker", condition="Synced", status="Unknown", reason="ClusterHibernating"}'
        values: 1x60
      - series: 'poolkeeper_pool_condition{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", exported_namespace="prod", cluster="eu", pool="eu-worker", condition="Progressing", status="False", reason="RolloutPaused"}'
        values: 1x60
      - series: 'poolkeeper_pool_condition{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", exported_namespace="prod", cluster="eu", pool="eu-worker", condition="Ready", status="True", reason="NodesJoining"}'
        values: 1x60
      - series: 'poolkeeper_ec2_calls_total{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", action="DescribeImages", result="denied"}'
        values: 0+1x60
      - series: 'poolkeeper_rollout_policy_valid{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0"}'
        values: 1x60
      - series: 'poolkeeper_stage_pools{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", stage="canary", state="UnderWay"}'
        values: 1x60
      - series: 'poolkeeper_stage_pools{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", stage="canary", state="Failing"}'
        values: 0x60
      - series: 'poolkeeper_stage_oldest_change_timestamp_seconds{job="poolkeeper-metrics", namespace="poolkeeper", shard="default", instance="default-0", stage="production"}'
        values: 0x60
    promql_expr_test:
      - {expr: ALERTS, eval_time: 55m, exp_samples: []}
