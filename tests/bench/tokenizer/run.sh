#!/usr/bin/env bash
# The tokenizer's benchmark: installs Hugging Face's tokenizers, builds uelu, and passes its
# arguments to compare.py. Run it on a quiet machine.
set -euo pipefail

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
root=$(realpath "$here/../../..")
source "$root/setup/process.sh"
source "$root/setup/environment.sh"

oracle=$(cache_folder)/uelu-oracle-environment
ensure_environment "$oracle" "$root/tests/oracle/environment.yml" "about 3 GB"
"$root/uelu" list >/dev/null # so that a build is not timed

exec "$oracle/bin/python" -B "$here/compare.py" "${UELU_BUILD_DIR:-$root/build}/bin/uelu-host" "$@"
