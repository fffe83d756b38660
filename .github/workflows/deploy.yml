# Applies each merge. The daily run renews certificates, since only an `up` inside their window does.
name: Deploy

on:
  push:
    branches: [main]
  schedule:
    - cron: "23 4 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  up:
    if: vars.BULKHEAD_STACK != '' && github.ref == 'refs/heads/main'
    runs-on: ${{ vars.BULKHEAD_RUNNER || 'ubuntu-24.04' }}
    timeout-minutes: 300
    environment: ${{ vars.BULKHEAD_ENVIRONMENTS != 'none' && 'production' || '' }}
    concurrency: deploy
    permissions:
      contents: read
      id-token: write
    env:
      STACK: ${{ vars.BULKHEAD_STACK }}
    steps:
      # The branch and not the commit: running an old job again must not put an old config back.
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          ref: main
          persist-credentials: false
      - uses: actions/setup-node@49933ea5288caeca8642d1e84afbd3f7d6820020 # v4.4.0
        with:
          node-version: 22
      - run: npm run build
      - uses: ./.github/actions/open-stack
        with:
          backend-url: ${{ vars.PULUMI_BACKEND_URL }}
          organization: ${{ vars.PULUMI_ORGANIZATION }}
          user: ${{ vars.PULUMI_USER }}
          azure-client-id: ${{ vars.AZURE_CLIENT_ID }}
          azure-tenant-id: ${{ vars.AZURE_TENANT_ID }}
          azure-subscription-id: ${{ vars.AZURE_SUBSCRIPTION_ID }}
      - name: Up
        env:
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
        run: |
          policy=(--policy-pack policy)
          [[ ! -f stacks/policy.json ]] || policy+=(--policy-pack-config stacks/policy.json)
          pulumi up --yes --suppress-outputs --stack "$STACK" "${policy[@]}"
      - name: Verify
        env:
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
        run: npm run bulkhead -- verify --stack "$STACK"
