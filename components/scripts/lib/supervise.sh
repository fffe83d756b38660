#!/bin/bash
# Usage, as the first line of a `bash -c`: source supervise.sh DEADLINE_SECONDS
# Hands the lines after it to the step runner. They stay in the command, where a policy can read them.
exec bash "${BASH_SOURCE%/*}/run-step.sh" "$1" "source ${BASH_SOURCE%/*}/record-step.sh"$'\n'"${BASH_EXECUTION_STRING#*$'\n'}"
