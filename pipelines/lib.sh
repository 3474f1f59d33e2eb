# shellcheck shell=bash
# What the Buildkite plugin and the GitHub action share.

whittle_home=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
whittle_ref=refs/whittle/evidence

# shellcheck source=pipelines/install.sh
source "$whittle_home/install.sh"

# A failure here only makes more steps run.
whittle_fetch() {
  if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
    whittle_retry git fetch -q --no-tags --unshallow origin || whittle_say "cannot fetch the history, so more may run"
  fi
  if [[ ${1:-} ]]; then
    whittle_retry git fetch -q --no-tags origin "+refs/heads/$1:refs/remotes/origin/$1" ||
      whittle_say "cannot fetch the base branch, so more may run"
  fi
  whittle_fetch_evidence
}

# A later push or a merge may have left the commits of these recordings on no branch.
whittle_fetch_recorded() {
  local commit
  for commit in $(grep -rzhoP '^.commit\t\K[0-9a-f]{40,64}$' "$1" | sort -zu | tr '\0' ' '); do
    git cat-file -e "$commit" 2> /dev/null || git fetch -q --no-tags origin "$commit" || true
  done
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
    whittle_say "there is no $whittle_ref yet; it appears once main is recorded"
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
