# For .github/workflows of the repository that holds the pools, in pools/. The runner needs poolkeeper and gh on its
# PATH, and a route to the hub and its clusters.
#
# The secret HUB_KUBECONFIG reads every cluster's admin kubeconfig, and a pull request can edit this workflow.
# So keep the secret in the environment "hub", and give that required reviewers.
name: Pools

on:
  pull_request:
    paths: [pools/**]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  plan:
    runs-on: self-hosted
    environment: hub
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4

      - name: Plan
        env:
          HUB_KUBECONFIG: ${{ secrets.HUB_KUBECONFIG }}
        run: |
          umask 077
          printf '%s\n' "$HUB_KUBECONFIG" > "$RUNNER_TEMP/kubeconfig"
          # Exit code 1 means changes, which is what a pull request is for.
          poolkeeper plan --kubeconfig "$RUNNER_TEMP/kubeconfig" -A -R -f pools/ \
            --prune --changed-only --skip-inactive --max-removed=10 --max-replaced=500 \
            -o markdown > "$RUNNER_TEMP/plan.md" || [ $? -eq 1 ]

      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
        run: |
          if [ ! -s "$RUNNER_TEMP/plan.md" ]; then
            echo "### poolkeeper plan: there is no plan. The job's log says why." > "$RUNNER_TEMP/plan.md"
          fi
          gh pr comment "$PULL_REQUEST" --body-file "$RUNNER_TEMP/plan.md"
