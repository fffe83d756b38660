# Runs a pull request's code where it can read real state, and so the CA key. Someone must approve each run.
name: Preview

on: pull_request

permissions: {}

concurrency:
  group: preview-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  # GitHub creates an environment that does not exist, with no protection.
  protected:
    if: >-
      vars.BULKHEAD_STACK != '' && vars.BULKHEAD_ENVIRONMENTS == ''
      && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    permissions:
      actions: read
    steps:
      - name: Check that the environment has reviewers
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh api "repos/$GITHUB_REPOSITORY/environments/preview" --jq '.protection_rules[].type' |
            grep -x required_reviewers ||
            { echo "::error::Give the environment 'preview' required reviewers. If your plan has none, set BULKHEAD_ENVIRONMENTS."; exit 1; }

  preview:
    needs: protected
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    environment: preview
    permissions:
      contents: read
      id-token: write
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
      - run: npm run build --prefix base && npm run build --prefix change
      - uses: ./base/.github/actions/open-stack
        with:
          backend-url: ${{ vars.PULUMI_BACKEND_URL }}
          organization: ${{ vars.PULUMI_ORGANIZATION }}
          user: ${{ vars.PULUMI_USER }}
          azure-client-id: ${{ vars.AZURE_CLIENT_ID }}
          azure-tenant-id: ${{ vars.AZURE_TENANT_ID }}
          azure-subscription-id: ${{ vars.AZURE_SUBSCRIPTION_ID }}
      - name: Preview against real state
        working-directory: change
        env:
          STACK: ${{ vars.BULKHEAD_STACK }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
        run: bash ../base/.github/scripts/report.sh --stack "$STACK"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@ea165f8d65b6e75b540449e92b4886f43607fa02 # v4.6.2
        with:
          name: report
          path: report
          overwrite: true
          retention-days: 7
