#!/bin/bash
# Usage: report.sh [OPTIONS OF bulkhead report]
# Reports on the checkout in the working directory, under the pack and exemptions of the checkout that holds this script.
set -euo pipefail

base=$(cd "$(dirname "$0")/../.." && pwd)
out=$GITHUB_WORKSPACE/report
options=(--policy-pack "$base/policy" --markdown "$out/report.md" --sarif "$out/report.sarif")
[[ ! -f $base/stacks/policy.json ]] || options+=(--policy-pack-config "$base/stacks/policy.json")

npm run --silent bulkhead -- report --cwd . "${options[@]}" "$@" | tee -a "$GITHUB_STEP_SUMMARY"
