#!/bin/sh
# The login shell runs this, so it keeps to POSIX.
as_root() {
  if [ "$(id -u)" = 0 ]; then exec "$@"; fi
  sudo -n true && exec sudo -n "$@"
  echo "bulkhead: Log in as root, or give this account sudo with NOPASSWD and no requiretty." >&2
  exit 1
}
