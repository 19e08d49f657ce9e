# What the scripts share. Installing and building print to standard error, and leave standard input unread.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
installed_packages=no
launcher=()
desktop_targets=(spillcast-gui)
cuda_targets=(spillcast_cuda spillcast_record)

say() { printf '%s\n' "$*" >&2; }

# missing_packages PURPOSE...: those of packages.txt that are not installed, one a line.
missing_packages() {
  local purpose names name present wanted=()
  while read -r purpose names; do
    if [[ " $* " == *" $purpose "* ]]; then
      for name in $names; do wanted+=("$name"); done
    fi
  done <"$root/scripts/packages.txt"
  present=$(dpkg-query -W -f '${db:Status-Status}:${Package} ' "${wanted[@]}" 2>/dev/null || true)
  for name in "${wanted[@]}"; do
    [[ " $present" == *" installed:$name "* ]] || echo "$name"
  done
}

# need PURPOSE...: installs what is missing, as root or through passwordless sudo. Otherwise it lists the
# packages and goes on, since the libraries may have come from elsewhere.
need() {
  local missing apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120)
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  if ! command -v apt-get >/dev/null; then
    say "This system has no apt. The build needs its equivalents of: ${missing[*]}"
    return 0
  fi
  ((EUID == 0)) || apt=(sudo -n "${apt[@]}")
  if ((EUID == 0)) || sudo -n true 2>/dev/null; then
    say "Installing ${missing[*]}"
    # One unreachable source makes the update fail, though the others may have all that is needed.
    "${apt[@]}" update </dev/null >&2 || true
    if "${apt[@]}" install -y --no-install-recommends "${missing[@]}" </dev/null >/dev/null; then
      installed_packages=yes
      return 0
    fi
  fi
  say "Some packages are missing. To install them:"
  say "  sudo apt-get update && sudo apt-get install ${missing[*]}"
}

# configure PRESET FOLDER [CACHE_LINE]: runs CMake, unless FOLDER is ready and its cache has that line.
configure() {
  local cache=$root/$2/CMakeCache.txt options=(--preset "$1")
  if ! grep -qsxF "CMAKE_HOME_DIRECTORY:INTERNAL=$root" "$cache"; then
    # A folder that was copied from another checkout still points there.
    options+=(--fresh)
  elif [[ -f $root/$2/build.ninja && $installed_packages == no ]] && grep -qF "${3:-CMAKE}" "$cache"; then
    return 0
  fi
  (cd "$root" && cmake "${options[@]}" </dev/null >&2)
}

# compile FOLDER [TARGET...]: one build at a time in a folder, and silent when there is nothing to do.
compile() {
  local folder=$root/$1
  shift
  flock "$folder" ninja -C "$folder" -j "$(nproc)" "$@" </dev/null |
    sed -u -E '/^ninja: (Entering directory|no work to do)|Re-checking globbed directories/d' >&2
}

# targets_among NAME...: those that this build has. CUDA and Qt are optional.
targets_among() {
  local name
  for name in "$@"; do
    if grep -qs "^build $name: phony" "$root/build/build.ninja"; then echo "$name"; fi
  done
}

# python_tools PURPOSE: installs scripts/PURPOSE-requirements.txt into .venv, unless that was done.
python_tools() {
  local list=$1-requirements.txt
  cmp -s "$root/scripts/$list" "$root/.venv/$list" && return
  python3 -m venv "$root/.venv"
  "$root/.venv/bin/pip" install --quiet --disable-pip-version-check --no-compile -r "$root/scripts/$list" >&2
  cp "$root/scripts/$list" "$root/.venv/"
}

# sanitized [TARGET...]: builds those under AddressSanitizer, or everything, and sets up their environment.
sanitized() {
  need program tests sanitize
  configure asan build-asan SPILLCAST_FUZZ:BOOL=ON
  compile build-asan "$@"
  # A finding must not pass for one of the program's own exit statuses.
  # The leak checker misreads the thread-local blocks of a plugin, and then crashes at exit.
  export ASAN_OPTIONS=exitcode=99:intercept_tls_get_addr=0:detect_stack_use_after_return=0:${ASAN_OPTIONS:-}
  export UBSAN_OPTIONS=${UBSAN_OPTIONS:-exitcode=99:print_stacktrace=1}
  export ASAN_SYMBOLIZER_PATH=${ASAN_SYMBOLIZER_PATH:-$(command -v addr2line)}
  # These sanitizers cannot place their shadow memory where the kernel randomises addresses widely.
  launcher=(setarch "$(uname -m)" -R)
}

# run_tests FOLDER [CTEST_ARGUMENT...]
run_tests() {
  "${launcher[@]}" ctest --test-dir "$root/$1" --parallel "$(nproc)" --output-on-failure --no-tests=error "${@:2}"
}
