#!/bin/bash
# Part of settle.sh.

# The schedule's scripts come with the step, so that workers are not sent them.
converge_backups() {
  local mark
  mark=$(mark_of backups)
  if [[ -f backup.json ]]; then
    CLUSTER_HAS_BACKUPS=$mark bash backup-install.sh || exit
    [[ $mark ]] || set_mark backups scheduled
  else
    end_backup_schedule
    [[ -z $mark ]] || set_mark backups ""
  fi
}
