#!/bin/sh
# Records testdata/pulumi with the real Pulumi CLI, which must be on the PATH, and a stand-in provider.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
out=$root/testdata/pulumi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/bin" "$work/cloud" "$work/state" "$work/shop"
go build -C "$root/internal/testkit/vendors" -o "$work/bin/pulumi-resource-gcp" ./pulumiplugin
cp "$work/bin/pulumi-resource-gcp" "$work/bin/pulumi-language-json"

export PATH="$work/bin:$PATH" CLOUD_DIR="$work/cloud" PULUMI_HOME="$work/home" PULUMI_BACKEND_URL="file://$work/state"
export PULUMI_CONFIG_PASSPHRASE=recording PULUMI_SKIP_UPDATE_CHECK=true PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true
cd "$work/shop"
printf 'name: shop\nruntime: json\n' >Pulumi.yaml
rm -rf "$out"
mkdir -p "$out"

# declare ENV gives the invoices bucket that value of "env".
declare() {
	echo '[{"name": "invoices", "labels": {"env": "'"$1"'"}}, {"name": "exports", "labels": {"env": "prod"}}]' >buckets.json
}

# record NAME ARGUMENTS... runs Pulumi, and keeps the history entry and the checkpoint that it leaves.
record() {
	name=$1
	shift
	pulumi "$@" --yes --skip-preview --non-interactive || true
	for kind in history checkpoint; do
		newest=$(find "$work/state/.pulumi/history" -name "*.$kind.json" | sort | tail -n 1)
		cp "$newest" "$out/$name.$kind.json"
	done
}

pulumi stack init prod
declare prod
record 1-up up
echo '{"env": "dev"}' >"$work/cloud/invoices"
record 2-refresh refresh
PULUMI_OPTION_TARGET='**::exports' record 3-targeted up
declare dev
record 4-adopting up
echo '[{"name": "invoices", "labels": {"env": "dev"}}, {}]' >buckets.json
pulumi preview --json >"$out/failed-preview.json" || true
record 5-failed up

# A lock is there while a run waits for its program, which here waits for a pipe.
rm buckets.json
mkfifo buckets.json
pulumi up --yes --skip-preview --non-interactive &
until lock=$(cd "$work/state" && find .pulumi/locks -name '*.json' | grep .); do sleep 1; done
echo "$lock" >"$out/lock-name.txt"
echo '[]' >buckets.json
wait

# Nothing of the recording machine stays.
sed -i "s|$work|/work-dir|g" "$out"/*.json
