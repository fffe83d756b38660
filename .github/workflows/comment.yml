# The only job that may write to a pull request. It runs the default branch's code and treats the report as text.
name: Comment

on:
  workflow_run:
    workflows: [Policy, Preview]
    types: [completed]

permissions: {}

jobs:
  comment:
    if: contains(fromJSON('["success", "failure"]'), github.event.workflow_run.conclusion)
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    concurrency: comment-${{ github.event.workflow_run.head_sha }}
    permissions:
      actions: read
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          sparse-checkout: .github
          persist-credentials: false
      # A pattern, unlike a name, may match nothing: a run that failed early has no report.
      - uses: actions/download-artifact@634f93cb2916e3fdff6788551b99b062d0335ce0 # v5.0.0
        with:
          pattern: report
          merge-multiple: true
          path: ${{ runner.temp }}/report
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - run: bash .github/scripts/comment.sh "$RUNNER_TEMP/report/report.md"
        env:
          GH_TOKEN: ${{ github.token }}
