#!/bin/bash
# Usage: seal.sh THUMBPRINT <JSON
set -euo pipefail
openssl cms -encrypt -binary -aes256 -outform DER "/var/lib/waagent/$1.crt" | base64 -w0
