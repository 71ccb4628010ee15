#!/bin/sh
# Installs the programs that the tests and linters run, at pinned versions, into $DRIFT_TOOLS:
# programs in bin/, Terraform providers in plugins/. It does nothing when they are already there.
set -eu

tools=${DRIFT_TOOLS:-$HOME/.cache/drift-sentinel/tools}
fake_gcs=github.com/fsouza/fake-gcs-server@v1.56.1
gotestsum=gotest.tools/gotestsum@v1.13.0
packages="terraform=1.15.5 opentofu=1.11.5 terraform-provider-google=7.33.0 terraform-provider-archive=2.8.0
terraform-provider-time=0.14.0 terragrunt=1.0.6 tflint=0.62.1 golangci-lint=2.12.2 actionlint=1.7.12 conftest=0.68.0"

mkdir -p "$tools/bin"
tools=$(cd "$tools" && pwd)

# A stamp is written last, so that an interrupted install or a changed pin is installed again.
current() { [ -f "$tools/$1.stamp" ] && [ "$(cat "$tools/$1.stamp")" = "$2" ]; }
stamp() { printf '%s\n' "$2" >"$tools/$1.stamp"; }

install_conda() {
	if ! command -v micromamba >/dev/null; then
		cat >&2 <<-MESSAGE
			tools: micromamba is needed for Terraform, OpenTofu, Terragrunt, the providers and the linters.
			Install it with your package manager (such as "brew install micromamba"), or as the Mamba
			manual's "Micromamba Installation" page describes, and run "make tools".
		MESSAGE
		return 1
	fi
	echo "tools: installing Terraform, OpenTofu, Terragrunt, providers and linters into $tools" >&2
	rm -rf "$tools/conda.stamp" "$tools/conda"
	# shellcheck disable=SC2086 # One argument for each package.
	micromamba create --yes --quiet --prefix "$tools/conda" --override-channels --channel conda-forge $packages || return
	for program in terraform tofu terragrunt tflint golangci-lint actionlint conftest; do
		ln -sf "../conda/bin/$program" "$tools/bin/$program" || return
	done
	ln -sfn conda/plugins "$tools/plugins" && stamp conda "$packages"
}

# install_go STAMP PACKAGE
install_go() {
	echo "tools: installing $2 into $tools" >&2
	CGO_ENABLED=0 GOBIN=$tools/bin go install "$2" && stamp "$1" "$2"
}

# Each is useful without the others.
status=0
current conda "$packages" || install_conda || status=1
current go "$fake_gcs" || install_go go "$fake_gcs" || status=1
current gotestsum "$gotestsum" || install_go gotestsum "$gotestsum" || status=1
exit $status
