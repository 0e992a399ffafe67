#!/usr/bin/env bash
# Usage: pack.sh [ARCHIVE [OPTION...]]
# Packs uelu, its GPU tests and its benchmark for a machine that has only Python with PyTorch's CUDA
# wheel. There: python3 -m tarfile -e uelu-gpu.tar.xz && bash uelu-gpu/try.sh
# The pack carries Tiny Shakespeare, from the usual data folder. Any OPTION, such as --offline, goes to
# the `uelu-host data` that gets it.
set -euo pipefail

root=$(realpath "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../..")
source "$root/setup/process.sh"
source "$root/setup/environment.sh"
source "$root/setup/libtorch.sh"
source "$root/setup/build.sh"

archive=$(realpath -m "${1:-uelu-gpu.tar.xz}")
pytorch=${UELU_PACK_PYTORCH:-2.11.0}
environment=$(main_environment)
build=$(realpath -ms "${UELU_BUILD_DIR:-$root/build-pack}")

ensure_environment "$environment" "$root/environment.yml" "about 4 GB"
ensure_gnuplot_iostream "$environment"
ensure_cuda_libtorch "$environment" "$pytorch"
CMAKE_PREFIX_PATH=$libtorch ensure_built "$root" "$environment" "$build" \
  uelu-host uelu_plugins libtorch_test step_worker peak ||
  fail "cannot rebuild $build while it is in use; wait, or set UELU_BUILD_DIR to another folder"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
pack=$scratch/uelu-gpu
mkdir "$pack"
echo "$pytorch" >"$pack/pytorch-version"
cp "$root"/tests/gpu/{try.sh,sites.toml} "$pack"
# The tests find the activations' plugins by the names of their sources.
(cd "$root" && cp -r --parents plugins/activations tests/golden tests/bench/training/*.{py,toml} \
  tests/oracle/resnet.py "$pack")

data=${UELU_DATA_DIR:-$(cache_folder)/uelu}
supervise "$build/bin/uelu-host" data "$root/protocols/compare.toml" --data-dir "$data" "${@:2}"
mkdir "$pack/data"
cp -rL "$data/tinyshakespeare" "$pack/data"

# It leaves out the CSV and Parquet readers, since Arrow would take a third of the room.
cd "$build"
programs=(bin/uelu-host lib/libuelu_toolkit.so.2 lib/uelu/*.so tests/bin/{libtorch_test,step_worker,peak})
cp -rL --parents "${programs[@]}" share/uelu/protocols "$pack"
ldd "${programs[@]}" | sed -n 's/^.* => \(.*\) (0x.*)$/\1/p' | sort -u | while read -r library; do
  [[ $(realpath "$library") != "$(realpath "$environment")"/lib/* ]] || cp -Lf "$library" "$pack/lib"
done
(cd "$pack" && "$environment/bin/$(uname -m)-conda-linux-gnu-strip" "${programs[@]}" lib/libstdc++*)

supervise "$environment/bin/python" -m pip install --quiet --root-user-action=ignore --no-deps \
  --target "$scratch/wheel" 'nvidia-cuda-sanitizer-api==13.0.*'
mkdir "$pack/sanitizer"
cp "$scratch"/wheel/nvidia/cu13/{bin/compute-sanitizer,lib/*.so} "$pack/sanitizer"
chmod -R +x "$pack/sanitizer"

tar -C "$scratch" -cf "$archive" -I 'xz -T0 --x86 --lzma2' uelu-gpu
say "wrote $archive, $(du -m "$archive" | cut -f1) MiB"
