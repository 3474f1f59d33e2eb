# shellcheck shell=sh disable=SC2154,SC3043 # every sh that Linux has knows `local`
# Gets whittle, in plain sh, since a pod's image may have no bash. Needs $whittle_home, this folder.

whittle_say() { printf 'whittle: %s\n' "$*" >&2; }

# Fills in the settings that the environment leaves empty.
whittle_read_settings() {
  local name value
  [ -z "${WHITTLE_URL:-}${WHITTLE_SOURCE:-}" ] && [ -f "$whittle_home/install.env" ] || return 0
  while IFS='=' read -r name value || [ -n "$name" ]; do
    case $name in WHITTLE_URL | WHITTLE_SHA256 | WHITTLE_SOURCE | WHITTLE_REF)
      value=$(printf %s "$value" | tr -d "\r\"' ")
      eval "$name=\$value"
      ;;
    esac
  done < "$whittle_home/install.env"
  return 0
}

# Runs a command that needs the network, up to five times. Status 2 is an answer, and final. Once one
# has used up its tries the remote is taken to be down, and later ones get a single try.
whittle_retry() {
  local pause status
  for pause in 1 2 4 8 ''; do
    "$@" && return
    status=$?
    [ "$status" != 2 ] || return 2
    if [ -z "$pause" ] || [ -n "${whittle_offline:-}" ]; then break; fi
    sleep "$pause"
  done
  whittle_offline=true
  return "$status"
}

whittle_get() {
  if command -v curl > /dev/null; then
    curl -fsSL --retry 4 --retry-connrefused --max-time 300 -o "$2" -- "$1"
  elif command -v wget > /dev/null; then
    whittle_retry wget -q -T 60 -O "$2" -- "$1"
  else
    whittle_retry python3 -c 'import shutil, sys, urllib.request
shutil.copyfileobj(urllib.request.urlopen(sys.argv[1], timeout=60), open(sys.argv[2], "wb"))' "$1" "$2"
  fi
}

whittle_unpack() {
  local into="$1"
  [ -n "${WHITTLE_SHA256:-}" ] || { whittle_say "a URL needs its sha256, in WHITTLE_SHA256"; return 1; }
  whittle_get "$WHITTLE_URL" "$into/tarball" || return
  if [ "$(sha256sum < "$into/tarball" | cut -d' ' -f1)" != "$(echo "$WHITTLE_SHA256" | tr A-F a-f)" ]; then
    whittle_say "the tarball does not have the sha256 that was given"
    return 1
  fi
  mkdir "$into/prefix" && tar -xzf "$into/tarball" -C "$into/prefix" --strip-components=1 --no-same-owner
}

whittle_build() {
  local into="$1"
  whittle_retry git clone -q -- "$WHITTLE_SOURCE" "$into/source" &&
    git -C "$into/source" checkout -q "${WHITTLE_REF:-HEAD}" -- &&
    "$into/source/scripts/install" "$into/prefix" >&2
}

# Prints the folder that holds whittle, after installing it if the settings say where from.
whittle_install() {
  whittle_read_settings
  if [ -z "${WHITTLE_URL:-}${WHITTLE_SOURCE:-}" ]; then
    command -v whittle > /dev/null && dirname "$(command -v whittle)" && return
    whittle_say "it is not on the PATH, and install.env does not say where to get it"
    return 1
  fi
  local cache="${XDG_CACHE_HOME:-${HOME:-}/.cache}/whittle" name scratch get=whittle_build
  [ -z "${WHITTLE_URL:-}" ] || get=whittle_unpack
  # A pod's user may have no home.
  mkdir -p "$cache" 2> /dev/null || cache=$(mktemp -d) || return
  name=$(printf '%s\n' "${WHITTLE_SHA256:-}" "${WHITTLE_SOURCE:-}" "${WHITTLE_REF:-}" | sha256sum | cut -c1-16)
  name=$cache/install-$name
  if [ ! -x "$name/bin/whittle" ]; then
    scratch=$(mktemp -d "$cache/partial-XXXXXX") || return
    # Another job on this machine may win the race to put it in place.
    if "$get" "$scratch"; then mv -T "$scratch/prefix" "$name" 2> /dev/null || true; fi
    rm -rf "$scratch"
  fi
  [ -x "$name/bin/whittle" ] && echo "$name/bin"
}
