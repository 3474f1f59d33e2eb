# shellcheck shell=bash disable=SC2154
# Read by the shell of each later step, after a line that sets the variables named whittle_*.
# It starts the step again under the job's recorder. Other projects' actions are left alone, and so
# is whittle's own, which sets WHITTLE_NODE.
if [[ (-f $whittle_state/skip || (-s $whittle_state/waiting && -x $whittle_relay)) &&
  -z ${WHITTLE_RECORDING:-}${WHITTLE_NODE:-} ]]; then
  [[ ${whittle_shell:-} ]] || mapfile -d '' whittle_shell < "/proc/$$/cmdline"
  for whittle_word in "${whittle_shell[@]}"; do
    [[ $whittle_word != "${RUNNER_TEMP:-}"/*.sh ]] || echo "${whittle_word##*/}" >> "$whittle_state/met"
  done
  # The runner keeps the actions that `uses: $/...` names in a copy of the repository.
  if [[ -z ${GITHUB_ACTION_REPOSITORY:-} && (-z ${GITHUB_ACTION_PATH:-} ||
    $GITHUB_ACTION_PATH/ == "${GITHUB_WORKSPACE:-}"/* ||
    $GITHUB_ACTION_PATH == */_actions/"${GITHUB_REPOSITORY:-}"/*) ]]; then
    if [[ -f $whittle_state/skip ]]; then
      echo "whittle: skipping this step, since the change cannot affect the job"
      exit 0
    fi
    echo >> "$whittle_state/scripts"
    # shellcheck source=/dev/null
    source "$whittle_state/joining"
    exec "$whittle_relay" --relay "${whittle_shell[@]}"
  fi
fi
# The job's own BASH_ENV is read as bash would read it: expanded, only if it exists, and not under
# -p, which the stand-in for sh has.
if [[ $whittle_own && ! -o privileged ]]; then
  eval "whittle_own=\"$whittle_own\""
  whittle_own=${whittle_own/#\~\//${HOME:-}/}
  [[ $whittle_own == /* ]] || whittle_own=./$whittle_own
  # shellcheck source=/dev/null
  [[ ! -e $whittle_own ]] || source "$whittle_own"
fi
unset whittle_state whittle_relay whittle_own whittle_shell whittle_word
