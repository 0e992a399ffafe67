# shellcheck shell=bash
# Choosing a LibTorch, and installing one for CUDA. Needs process.sh.

cuda_torch=2.13.0
least_driver=580 # for CUDA 13, which that release of PyTorch is built with
least_capability=7.5 # that its wheel has code for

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

# Sets `old_cards` to the names of the cards that the wheel cannot run on, and `new_cards` to the
# number of the others. It takes all of the machine's, whatever CUDA_VISIBLE_DEVICES hides, since a
# build outlasts that choice.
read_cards() {
  local capability name
  old_cards='' new_cards=0
  while IFS=', ' read -r capability name; do
    if [[ $capability =~ ^[0-9]+\.[0-9]$ ]] && ((${capability/./} < ${least_capability/./})); then
      old_cards+="${old_cards:+, }$name ($capability)"
    else
      new_cards=$((new_cards + 1))
    fi
  done < <(nvidia-smi --query-gpu=compute_cap,name --format=csv,noheader 2>/dev/null)
}

# ensure_cuda_libtorch PREFIX VERSION sets `libtorch`. PyTorch's wheel holds LibTorch, and brings
# CUDA's libraries and most of its headers. No Python ever loads it, so any version's will do.
ensure_cuda_libtorch() {
  local folder=$1/opt/pytorch-$2 lock old_cards new_cards
  if [[ ! -d $folder ]]; then
    { mkdir -p "$1/opt" && exec {lock}>>"$folder.lock"; } ||
      fail "cannot write in $1; set UELU_ENV_DIR to another folder, or UELU_CUDA=0"
    wait_for_lock "$lock" "installing $folder"
  fi
  if [[ ! -d $folder ]]; then
    read_cards
    [[ -z $old_cards ]] ||
      say "PyTorch $2 needs compute capability $least_capability or more, so no run will use $old_cards"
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

# It comes before has_usable_driver, whose advice to update would not help such cards.
has_only_old_cards() {
  local old_cards new_cards
  read_cards
  [[ $old_cards && $new_cards == 0 ]] || return
  say "PyTorch $cuda_torch needs a GPU of compute capability $least_capability or more, and this" \
    "machine has only $old_cards, so this uses the CPU. To use the GPU, name a LibTorch for an older" \
    "CUDA in CMAKE_PREFIX_PATH (see docs/gpu.md). UELU_CUDA=0 silences this."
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
    '')
      if ! has_only_old_cards && has_usable_driver; then ensure_cuda_libtorch "$1" "$cuda_torch"; fi
      ;;
    *) fail "UELU_CUDA is \"$UELU_CUDA\"; set it to 1 for a CUDA LibTorch, or 0 for the CPU's" ;;
  esac
}
