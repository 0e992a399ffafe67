# shellcheck shell=bash
# Choosing a LibTorch, and installing one for CUDA. Needs process.sh.

cuda_torch=2.13.0
least_driver=580 # for CUDA 13, which that release of PyTorch is built with

# The entry of CMAKE_PREFIX_PATH that holds a LibTorch. The others are left behind the environment,
# so that a cluster's modules cannot mix their Boost with ours.
own_libtorch() {
  local entries entry
  IFS=: read -ra entries <<<"${CMAKE_PREFIX_PATH:-}"
  for entry in "${entries[@]}"; do
    entry=${entry%/}
    entry=${entry%/share/cmake}
    if [[ -f $entry/share/cmake/Torch/TorchConfig.cmake ]]; then
      realpath -s "$entry"
      return
    fi
  done
}

# ensure_cuda_libtorch PREFIX VERSION sets `libtorch`. PyTorch's wheel holds LibTorch, and brings
# CUDA's libraries and most of its headers. No Python ever loads it, so any version's will do.
ensure_cuda_libtorch() {
  local folder=$1/opt/pytorch-$2 lock
  if [[ ! -d $folder ]]; then
    { mkdir -p "$1/opt" && exec {lock}>>"$folder.lock"; } ||
      fail "cannot write in $1; set UELU_ENV_DIR to another folder, or UELU_CUDA=0"
    wait_for_lock "$lock" "installing $folder"
  fi
  if [[ ! -d $folder ]]; then
    say "installing LibTorch $2 for CUDA in $folder: about 3 GB to download, and 4 GB on the disk;" \
      "this happens once, and UELU_CUDA=0 does without"
    rm -rf "$folder.unfinished" && mkdir -p "$folder.unfinished/scratch"
    TMPDIR=$folder.unfinished/scratch supervise "$1/bin/python" -m pip install \
      --target "$folder.unfinished/packages" --python-version 3.12 --only-binary=:all: --no-compile \
      --no-cache-dir --root-user-action=ignore "torch==$2" 'nvidia-cuda-crt==13.0.*' ||
      fail "pip could not install PyTorch; its own message is above." \
        "Behind a proxy or mirror, set https_proxy or PIP_INDEX_URL. UELU_CUDA=0 uses the CPU."
    mv "$folder.unfinished/packages" "$folder" && rm -rf "$folder.unfinished"
  fi
  [[ -z ${lock:-} ]] || exec {lock}>&-
  libtorch=$folder/torch
}

has_usable_driver() {
  local version
  version=$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null) || return
  [[ $version =~ ^([0-9]+)[0-9.]* ]] || return
  ((BASH_REMATCH[1] < least_driver)) || return 0
  say "the NVIDIA driver is ${BASH_REMATCH[0]}, and CUDA 13 needs $least_driver or later, so this" \
    "uses the CPU. Update the driver, or name a LibTorch for an older CUDA in CMAKE_PREFIX_PATH" \
    "(see docs/gpu.md). UELU_CUDA=0 silences this."
  return 1
}

# choose_libtorch PREFIX sets `libtorch` to a LibTorch's folder; or to nothing, for a build to keep
# the one that it has.
choose_libtorch() {
  libtorch=$(own_libtorch)
  [[ -z $libtorch ]] || return 0
  case ${UELU_CUDA:-} in
    0) libtorch=$1 ;;
    1) ensure_cuda_libtorch "$1" "$cuda_torch" ;;
    '') if has_usable_driver; then ensure_cuda_libtorch "$1" "$cuda_torch"; fi ;;
    *) fail "UELU_CUDA is \"$UELU_CUDA\"; set it to 1 for a CUDA LibTorch, or 0 for the CPU's" ;;
  esac
}
