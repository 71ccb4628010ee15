#!/bin/sh
# Records the oracle's cases with real Terraform and packs them into testdata/oracle/cases.tar.bz2.
#
#   scripts/record-oracle.sh                  every scenario in testdata/oracle/recorder/scenarios.py
#   scripts/record-oracle.sh '7-refresh-*'    only these; the other cases stay as they are
#
# It needs Linux (unshare and ip), Python 3.11 and micromamba. After adding a scenario, raise the
# counts in internal/testkit/oracle.
set -eu
cd "$(dirname "$0")/.."

export DRIFT_TOOLS="${DRIFT_TOOLS:-$HOME/.cache/drift-sentinel/tools}"
export PYTHONDONTWRITEBYTECODE=1
archive=testdata/oracle/cases.tar.bz2
recorder=testdata/oracle/recorder

scripts/tools.sh
if [ ! -d "$DRIFT_TOOLS/google-4/plugins" ]; then
	micromamba create --yes --quiet --prefix "$DRIFT_TOOLS/google-4" --override-channels --channel conda-forge \
		terraform-provider-google=4.84.0
fi

cases=$(mktemp -d)
trap 'rm -rf "$cases"' EXIT
if [ $# -gt 0 ]; then
	tar -xjf "$archive" -C "$cases"
fi

# The new network namespace has only loopback, so that no provider can reach Google.
unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh \
	python3 "$recorder/record.py" --out "$cases" "$@"
python3 "$recorder/pack.py" "$cases" "$archive"
