# Runs every pull request's code, so it has no credentials and no state.
name: Policy

on: pull_request

permissions: {}

concurrency:
  group: policy-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  throwaway:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          path: change
          persist-credentials: false
      - name: Take the pack and its exemptions from the base branch
        uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          ref: ${{ github.base_ref }}
          path: base
          persist-credentials: false
      - uses: actions/setup-node@49933ea5288caeca8642d1e84afbd3f7d6820020 # v4.4.0
        with:
          node-version: 22
      - run: npm run build --prefix base
      - name: Preview on a throwaway stack
        working-directory: change
        env:
          STACK: ${{ vars.BULKHEAD_STACK || 'ssh' }}
        run: bash ../base/.github/scripts/report.sh --throwaway --stack "$STACK"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: report
          path: report
          overwrite: true
          retention-days: 7

  code-scanning:
    needs: throwaway
    if: ${{ !cancelled() && vars.BULKHEAD_CODE_SCANNING == 'true' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      actions: read
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          persist-credentials: false
      - uses: actions/download-artifact@634f93cb2916e3fdff6788551b99b062d0335ce0 # v5.0.0
        with:
          name: report
          path: ${{ runner.temp }}/report
      - uses: github/codeql-action/upload-sarif@8aad20d150bbac5944a9f9d289da16a4b0d87c1e # v4.36.2
        with:
          sarif_file: ${{ runner.temp }}/report/report.sarif
          category: bulkhead
