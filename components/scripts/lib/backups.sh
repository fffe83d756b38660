#!/bin/bash
# shellcheck source=common.sh
source /usr/local/lib/bulkhead/common.sh

# The schedule's scripts come with the step, so that workers are not sent them.
converge_backups() {
  if [[ -f backup.json ]]; then bash backup-install.sh; else end_backup_schedule; fi
}
