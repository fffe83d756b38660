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
      - uses: actions/checkout@v5
        with:
          path: change
          persist-credentials: false
      - name: Take the pack and its exemptions from the base branch
        uses: actions/checkout@v5
        with:
          ref: ${{ github.base_ref }}
          path: base
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm run build --prefix base
      - name: Preview on a throwaway stack
        working-directory: change
        env:
          STACK: ${{ vars.BULKHEAD_STACK || 'ssh' }}
        run: bash ../base/.github/scripts/report.sh --throwaway --stack "$STACK"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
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
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          name: report
          path: ${{ runner.temp }}/report
      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/report/report.sarif
          category: bulkhead
