#!/bin/sh
# Records the stories with real Terraform and packs them into testdata/stories/cases.tar.bz2.
#
#   scripts/record-stories.sh               every story in testdata/stories/recorder/stories.py
#   scripts/record-stories.sh 'killed-*'    only these; the others stay as they are
#
# It needs Linux (unshare and ip) and Python 3.11. After adding a story, raise the counts in
# internal/testkit/stories.
set -eu
cd "$(dirname "$0")/.."

export DRIFT_TOOLS="${DRIFT_TOOLS:-$HOME/.cache/drift-sentinel/tools}"
export PYTHONDONTWRITEBYTECODE=1
# The stand-in API, the feed's format and the packer are the oracle's.
export PYTHONPATH=testdata/oracle/recorder
archive=testdata/stories/cases.tar.bz2

scripts/tools.sh

cases=$(mktemp -d)
trap 'rm -rf "$cases"' EXIT
if [ $# -gt 0 ]; then
	tar -xjf "$archive" -C "$cases"
fi

# The new network namespace has only loopback, so that no provider can reach Google.
unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh \
	python3 testdata/stories/recorder/stories.py --out "$cases" "$@"
python3 -m pack "$cases" "$archive"
