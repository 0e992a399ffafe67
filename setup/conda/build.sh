#!/usr/bin/env bash
# Usage: build.sh CHANNEL [OPTION...]
# Builds the conda package of recipe.yaml, and tests it. The folder CHANNEL can then be given to
# micromamba, mamba or conda as a channel. Any OPTION goes to `rattler-build build`.
set -euo pipefail

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
root=$(realpath "$here/../..")
source "$root/setup/process.sh"
source "$root/setup/environment.sh"

[[ ${1:--} != -* ]] || fail "usage: $0 CHANNEL, where CHANNEL is the folder to put the package in"
tools=$(cache_folder)/uelu-packaging-environment
ensure_environment "$tools" "$here/environment.yml" "about 100 MB"

# The recipe names its dependencies, and takes their versions from the project's environment.yml.
versions=()
while IFS='=' read -r name version _; do
  [[ $version != [0-9]* ]] || versions+=(--variant "$name=${version%.\*}.*")
done < <(packages_of "$root/environment.yml")

mkdir -p "$1"
UELU_VERSION=$(sed -n 's/^project(uelu VERSION \([^ ]*\).*/\1/p' "$root/CMakeLists.txt")
CMAKE_BUILD_PARALLEL_LEVEL=$(count_jobs)
export UELU_VERSION CMAKE_BUILD_PARALLEL_LEVEL
supervise "$tools/bin/rattler-build" build --recipe "$here/recipe.yaml" --channel conda-forge \
  --output-dir "$1" "${versions[@]}" "${@:2}" || fail "the package could not be built"
chmod +r "$1"/*/uelu-*.conda # rattler-build lets only its owner read it
say "install it with: micromamba create -n uelu -c $(printf %q "$(realpath "$1")") -c conda-forge uelu"
