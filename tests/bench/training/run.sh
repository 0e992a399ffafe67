#!/usr/bin/env bash
# The training benchmark: installs PyTorch, builds the workers, and passes its arguments to
# compare.py. Run it on a quiet machine.
set -euo pipefail

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
root=$(realpath "$here/../../..")
source "$root/setup/process.sh"
source "$root/setup/environment.sh"
source "$root/setup/libtorch.sh"
source "$root/setup/build.sh"

environment=$(main_environment)
pytorch=$(cache_folder)/uelu-oracle-environment
build=$(realpath -ms "${UELU_BUILD_DIR:-$root/build}")

ensure_environment "$environment" "$root/environment.yml" "about 4 GB"
ensure_gnuplot_iostream "$environment"
ensure_environment "$pytorch" "$root/tests/oracle/environment.yml" "about 3 GB"
pythons=("$pytorch/bin/python")
if [[ $(uname -m) == x86_64 ]]; then
  mkl=$(cache_folder)/uelu-mkl-environment
  ensure_environment "$mkl" "$here/environment.yml" "about 2 GB"
  pythons+=("$mkl/bin/python")
fi
ensure_built "$root" "$environment" "$build" uelu-host step_worker peak ||
  fail "cannot rebuild $build while it is in use; wait, or set UELU_BUILD_DIR to another folder"

exec "$pytorch/bin/python" -B "$here/compare.py" "$build/tests/bin" \
  --pythons "${pythons[@]}" "$@"
