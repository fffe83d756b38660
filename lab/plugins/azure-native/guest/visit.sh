#!/bin/bash
# Usage: visit.sh VISITOR ADDRESS
exec curl -fsS -m 3 --interface "$1" "http://$2/"
