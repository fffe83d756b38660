# The project's own tests, on Pulumi's official engine and plugins.
name: Test

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "47 2 * * 0"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: test-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    steps:
      - uses: actions/checkout@fbc6f3992d24b796d5a048ff273f7fcc4a7b6c09 # v5.1.0
        with:
          persist-credentials: false
          # The journey from-release builds the released commit.
          fetch-depth: 0
      - uses: actions/setup-node@49933ea5288caeca8642d1e84afbd3f7d6820020 # v4.4.0
        with:
          node-version: 20
      - run: npm run build && npm run lint && npm run typecheck
      - name: Install the official plugins, and accept no stand-in
        run: |
          sudo --preserve-env env "PATH=$PATH" node -e '
            require("./lab/dist/pulumi").pulumiToolchain().then(({ description, official }) => {
              console.log(description);
              process.exitCode = official ? 0 : 1;
            })'
      - run: sudo --preserve-env env "PATH=$PATH" npm test
      - if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        run: sudo --preserve-env env "PATH=$PATH" npm run test:journeys
