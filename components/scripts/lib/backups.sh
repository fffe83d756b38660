#!/bin/bash
# shellcheck source=common.sh
source /usr/local/lib/bulkhead/common.sh

converge_backups() {
  :
}
