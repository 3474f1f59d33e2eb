# shellcheck shell=bash
# What the Buildkite plugin and the GitHub action share.

whittle_home=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
whittle_ref=refs/whittle/evidence

whittle_say() { printf 'whittle: %s\n' "$*" >&2; }

# Fills in the settings that the environment leaves empty.
whittle_read_settings() {
  local name value
  [[ -z ${WHITTLE_URL:-}${WHITTLE_SOURCE:-} && -f $whittle_home/install.env ]] || return 0
  while IFS='=' read -r name value || [[ $name ]]; do
    value=${value%$'\r'}
    [[ $name =~ ^WHITTLE_(URL|SHA256|SOURCE|REF)$ ]] && printf -v "$name" %s "${value//[\"\' ]/}"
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
    ((status != 2)) || return 2
    [[ $pause && -z ${whittle_offline:-} ]] || break
    sleep "$pause"
  done
  whittle_offline=true
  return "$status"
}

whittle_get() { curl -fsSL --retry 4 --retry-connrefused --max-time 300 -o "$2" -- "$1"; }

whittle_unpack() {
  local into=$1
  [[ ${WHITTLE_SHA256:-} ]] || { whittle_say "a URL needs its sha256"; return 1; }
  whittle_get "$WHITTLE_URL" "$into/tarball" || return
  if [[ $(sha256sum < "$into/tarball") != "${WHITTLE_SHA256,,} "* ]]; then
    whittle_say "the tarball does not have the sha256 that was given"
    return 1
  fi
  mkdir "$into/prefix" && tar -xzf "$into/tarball" -C "$into/prefix" --strip-components=1
}

whittle_build() {
  local into=$1
  whittle_retry git clone -q -- "$WHITTLE_SOURCE" "$into/source" &&
    git -C "$into/source" checkout -q "${WHITTLE_REF:-HEAD}" -- &&
    "$into/source/scripts/install" "$into/prefix" >&2
}

# Prints the folder that holds whittle, after installing it if the settings say where from.
whittle_install() {
  whittle_read_settings
  if [[ -z ${WHITTLE_URL:-}${WHITTLE_SOURCE:-} ]]; then
    command -v whittle > /dev/null && dirname "$(command -v whittle)" && return
    whittle_say "it is not on the PATH, and install.env does not say where to get it"
    return 1
  fi
  local cache=${XDG_CACHE_HOME:-$HOME/.cache}/whittle name scratch get=whittle_build
  [[ ${WHITTLE_URL:-} ]] && get=whittle_unpack
  name=$(printf '%s\n' "${WHITTLE_SHA256:-}" "${WHITTLE_SOURCE:-}" "${WHITTLE_REF:-}" | sha256sum)
  name=$cache/install-${name:0:16}
  if [[ ! -x $name/bin/whittle ]]; then
    mkdir -p "$cache" && scratch=$(mktemp -d "$cache/partial-XXXXXX") || return
    # Another job on this machine may win the race to put it in place.
    "$get" "$scratch" && { mv -T "$scratch/prefix" "$name" 2> /dev/null || true; }
    rm -rf "$scratch"
  fi
  [[ -x $name/bin/whittle ]] && echo "$name/bin"
}

# A failure here only makes more steps run.
whittle_fetch() {
  if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
    whittle_retry git fetch -q --no-tags --unshallow origin || whittle_say "cannot fetch the history"
  fi
  if [[ ${1:-} ]]; then
    whittle_retry git fetch -q --no-tags origin "+refs/heads/$1:refs/remotes/origin/$1" ||
      whittle_say "cannot fetch the base branch"
  fi
  whittle_fetch_evidence
}

# Returns 2 if the remote has none.
whittle_try_evidence() {
  git fetch -q origin "+$whittle_ref:$whittle_ref" 2> /dev/null && return
  git ls-remote --exit-code origin "$whittle_ref" > /dev/null && return 1
}

whittle_fetch_evidence() {
  local status=0
  whittle_retry whittle_try_evidence || status=$?
  if ((status == 2)); then
    whittle_say "there is no $whittle_ref yet"
  elif ((status != 0)); then
    whittle_say "cannot fetch $whittle_ref, so more will run"
  fi
}

# The lease fails if another build published meanwhile, and the next try builds on that.
whittle_try_publishing() {
  local seen
  git update-ref -d "$whittle_ref"
  git fetch -q origin "+$whittle_ref:$whittle_ref" 2> /dev/null || true
  seen=$(git rev-parse -q --verify "$whittle_ref" || true)
  whittle collect "$@" || return 2
  # The config may name another store.
  [[ $(git rev-parse -q --verify "$whittle_ref" || true) != "$seen" ]] || return 0
  git push -q --force-with-lease="$whittle_ref:$seen" origin "$whittle_ref"
}

# Collects and pushes. A build's evidence is worth five more tries, whatever failed before.
whittle_publish() {
  whittle_offline=
  whittle_retry whittle_try_publishing "$@"
}
