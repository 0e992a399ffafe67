# shellcheck shell=bash
# The conda environment, and the one header that conda-forge lacks. Needs process.sh.

cache_folder() { echo "${XDG_CACHE_HOME:-$HOME/.cache}"; }

main_environment() { realpath -ms "${UELU_ENV_DIR:-$(cache_folder)/uelu-environment}"; }

# packages_of FILE: each NAME[=VERSION[=BUILD]] that it lists.
packages_of() { sed -n '/^dependencies:/,$ s/^ *- *\([^ #]*\).*/\1/p' "$1"; }

# satisfies PREFIX FILE: whether each of its packages is installed. Asking the package manager
# would take seconds, and a network.
satisfies() (
  cd "$1/conda-meta" 2>/dev/null || return
  local name version build
  while IFS='=' read -r name version build; do
    version=${version:-[0-9]*}
    compgen -G "$name-${version%.\*}[.-]${build:+*$build}*.json" >/dev/null || return
  done < <(packages_of "$2")
)

find_package_manager() {
  local candidate
  for candidate in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
    type -P "$candidate" && return
  done
  fail "micromamba, mamba or conda is needed to install the dependencies, and none is on PATH." \
    "micromamba is one file and needs no root; see" \
    "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
}

# ask_manager MANAGER create|install PREFIX FILE
# The packages go on the command line, the one form that every version of the three accepts.
ask_manager() {
  local packages
  mapfile -t packages < <(packages_of "$4")
  supervise "$1" "$2" --yes --prefix "$3" --override-channels --channel conda-forge "${packages[@]}" ||
    fail "$1 could not install the packages in $3; its own message is above." \
      "Behind a proxy or mirror, set https_proxy, or channel_alias in ~/.condarc." \
      "If the disk is full, set UELU_ENV_DIR and CONDA_PKGS_DIRS to folders on another." \
      "If it finds no solution, put micromamba on PATH, which is then used."
}

# install_environment PREFIX FILE SIZE
install_environment() {
  local prefix=$1 file=$2 manager
  manager=$(find_package_manager) || exit
  # The marker is there only while a folder that this script began is unfinished.
  [[ ! -e $prefix.unfinished ]] || rm -rf "$prefix"
  if [[ -d $prefix/conda-meta ]]; then
    say "updating the environment in $prefix to match $file"
    ask_manager "$manager" install "$prefix" "$file"
    return
  fi
  [[ ! -e $prefix ]] || rmdir "$prefix" 2>/dev/null ||
    fail "$prefix exists and is not a conda environment; set UELU_ENV_DIR to a new folder"
  say "creating an environment of $3 in $prefix; this happens once"
  touch "$prefix.unfinished"
  ask_manager "$manager" create "$prefix" "$file"
  rm "$prefix.unfinished"
}

is_ready() { [[ ! -e $1.unfinished ]] && satisfies "$1" "$2"; }

is_in_use() { [[ -d $1/conda-meta ]] && ! try_lock --exclusive 0 <"$1/conda-meta"; }

# ensure_environment PREFIX FILE SIZE
# The caller, and what it executes, is left holding a lock that marks the environment as in use.
ensure_environment() {
  local lock in_use
  if ! is_ready "$1" "$2"; then
    { mkdir -p "$(dirname "$1")" && exec {lock}>>"$1.lock"; } ||
      fail "cannot write beside $1; set UELU_ENV_DIR to another folder"
    wait_for_lock "$lock" "installing $1"
    if is_ready "$1" "$2"; then
      : # The other uelu has done it.
    elif is_in_use "$1"; then
      say "$2 has changed, but $1 is in use, so it stays as it is;" \
        "to have the change now, set UELU_ENV_DIR and UELU_BUILD_DIR to other folders"
    else
      install_environment "$@"
    fi
    exec {lock}>&-
  fi
  exec {in_use}<"$1/conda-meta"
  try_lock --shared "$in_use" || true
}

# Each of these three leaves gnuplot-iostream.h in the current folder, or fails.

copy_installed_header() {
  cp /usr/local/include/gnuplot-iostream.h . || cp /usr/include/gnuplot-iostream.h .
}

unpack_debian_header() {
  # Without root, and on a machine whose package lists are empty or old, it needs lists of its own.
  local own_lists=(-o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/cache")
  apt-get download libgnuplot-iostream-dev || {
    mkdir -p lists/partial cache && apt-get "${own_lists[@]}" update &&
      apt-get "${own_lists[@]}" download libgnuplot-iostream-dev
  } || return
  dpkg-deb --extract libgnuplot-iostream-dev*.deb package &&
    cp package/usr/include/gnuplot-iostream.h .
}

# download_upstream_header PREFIX
download_upstream_header() {
  local commit=f9fb147aa6e1d37016a9d744b00834f86a2eeb82
  local sha256=fa6e3f997ea3e77da8407eddee62159d36a8425bec8e9edf54db2e8c91957b0f
  local url=https://raw.githubusercontent.com/dstahlke/gnuplot-iostream/$commit/gnuplot-iostream.h
  # shellcheck disable=SC2016 # CMake expands these.
  echo 'file(DOWNLOAD "${url}" gnuplot-iostream.h TIMEOUT 60 EXPECTED_HASH SHA256=${sha256})' \
    >download.cmake
  "$1/bin/cmake" "-Durl=${UELU_GNUPLOT_IOSTREAM_URL:-$url}" "-Dsha256=$sha256" -P download.cmake
}

# ensure_gnuplot_iostream PREFIX
ensure_gnuplot_iostream() {
  local header=$1/include/gnuplot-iostream.h scratch
  [[ ! -s $header ]] || return 0
  say "adding gnuplot-iostream.h to the environment"
  scratch=$(mktemp -d "$1/include/.gnuplot-iostream-XXXXXX")
  if (cd "$scratch" && { copy_installed_header || unpack_debian_header ||
    download_upstream_header "$1"; }) >"$scratch/log" 2>&1; then
    mv "$scratch/gnuplot-iostream.h" "$header"
  else
    cat "$scratch/log" >&2
  fi
  rm -rf "$scratch"
  [[ -s $header ]] || fail "could not get gnuplot-iostream.h; install libgnuplot-iostream-dev, or" \
    "save the header from https://github.com/dstahlke/gnuplot-iostream as $header"
}
