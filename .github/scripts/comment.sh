#!/bin/bash
# Usage: comment.sh REPORT_FILE
# After a workflow_run event: keeps one comment on the run's pull request, holding the best report on its newest commit.
set -euo pipefail

run() {
  jq -r ".workflow_run.$1" "$GITHUB_EVENT_PATH"
}

repo=repos/$GITHUB_REPOSITORY
commit=$(run head_sha)
workflow=$(run name)
marker='<!-- bulkhead report -->'

if [[ -f $1 ]]; then
  report=$(head -c 64000 "$1")
elif [[ $workflow == Policy ]]; then
  report='**The policy check failed** before it could write a report.'
else
  # A preview that was not approved leaves the policy check's report in place.
  exit 0
fi
body=$(printf '%s\n' "$marker" "<!-- $workflow $commit -->" "$report" '' "For $commit, from [this run]($(run html_url)).")

# The event names no pull request when it comes from a fork, and the report is not to be trusted with that.
pulls=$(gh api --method GET "$repo/pulls" -f "head=$(run head_repository.owner.login):$(run head_branch)" |
  jq --arg commit "$commit" '.[] | select(.head.sha == $commit) | .number')

for pull in $pulls; do
  comment=$(gh api --paginate "$repo/issues/$pull/comments" | jq --slurp --arg marker "$marker" \
    'first(.[][] | select(.user.login == "github-actions[bot]" and (.body | startswith($marker))))')
  if [[ -z $comment ]]; then
    gh api --silent --method POST "$repo/issues/$pull/comments" -F body=@- <<<"$body"
  elif [[ $workflow == Preview || $(jq -r '.body | split("\n")[1]' <<<"$comment") != "<!-- Preview $commit -->" ]]; then
    gh api --silent --method PATCH "$repo/issues/comments/$(jq .id <<<"$comment")" -F body=@- <<<"$body"
  fi
done
