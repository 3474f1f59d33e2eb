# shellcheck shell=bash disable=SC2154
# Read by the shell of each later step, after a line that sets the variables named whittle_*.
# It starts the step again under the job's recorder. Other projects' actions are left alone.
if [[ (-s $whittle_state/waiting || -f $whittle_state/skip) &&
  -z ${WHITTLE_RECORDING:-} && -z ${GITHUB_ACTION_REPOSITORY:-} &&
  ${GITHUB_ACTION_PATH:-${GITHUB_WORKSPACE:-}}/ == "${GITHUB_WORKSPACE:-}"/* ]]; then
  if [[ -f $whittle_state/skip ]]; then
    echo "whittle: skipping this step, since the change cannot affect the job"
    exit 0
  fi
  [[ ${whittle_shell:-} ]] || mapfile -d '' whittle_shell < "/proc/$$/cmdline"
  echo >> "$whittle_state/scripts"
  # shellcheck source=/dev/null
  source "$whittle_state/joining"
  exec "$whittle_relay" --relay "${whittle_shell[@]}"
fi
# shellcheck source=/dev/null
[[ -z $whittle_own || ${whittle_shell:-} ]] || source "$whittle_own"
unset whittle_state whittle_relay whittle_own whittle_shell
