# shellcheck shell=bash disable=SC2154
# The action's part in a job, for main.sh. One recorder serves all the job's steps, so that a server
# which one starts is still seen in the next. Its own command only waits for the job's end.

# shellcheck disable=SC2016
waiter='declare -p LD_AUDIT WHITTLE_RECORDING > "$0/joining" 2> /dev/null || exit 0
exec 3<> "$0/ended" && echo "$WHITTLE_SCRIPTS" > "$0/waiting" && read -r status <&3 && exit "$status"'

# Returns 0 once a recorder waits, and else the status of `whittle job`.
start_waiter() {
  local status=0
  setsid whittle job --head "$head" --record "$state/recordings" "${args[@]}" "$@" -- \
    bash -c "$waiter" "$state" < /dev/null > "$state/log" 2>&1 &
  echo "$!" > "$state/pid"
  while kill -0 "$!" 2> /dev/null && [[ ! -s $state/waiting ]]; do sleep 0.05; done
  [[ -s $state/waiting ]] || wait "$!" || status=$?
  cat "$state/log"
  return "$status"
}

# bash reads the hook by itself. A container's usual shell is sh, which needs a stand-in on the PATH.
hook_steps() {
  local own_bin=$state/bin
  [[ ! -d $own_bin ]] || return 0
  mkdir "$own_bin"
  {
    printf 'whittle_state=%q whittle_relay=%q whittle_own=%q\n' "$state" "$folder/whittle-record" "${BASH_ENV:-}"
    cat "$here/hook.sh"
  } > "$state/hook"
  # shellcheck disable=SC2016
  printf '#!%s -p\nPATH=${PATH//%s:}\nwhittle_shell=(sh "$@")\nsource %q\nexec sh "$@"\n' \
    "$BASH" "${own_bin@Q}" "$state/hook" > "$own_bin/sh"
  chmod +x "$own_bin/sh"
  echo "BASH_ENV=$state/hook" >> "$GITHUB_ENV"
  echo "$own_bin" >> "$GITHUB_PATH"
}

# Records the steps that follow, leaves their tests out, or skips them. Takes flags of `whittle job`.
start_part() {
  local status=0 decision=()
  [[ ! -f $plan/decision.json ]] || decision=(--decision "$plan/decision.json")
  [[ ! -d $state/attempts ]] || decision+=(--passed "$state/attempts")
  start_waiter "${decision[@]}" "$@" || status=$?
  if ((status == 4)); then
    status=0
    add_labels
    clone_history "$head"
    start_waiter --repo "$history" "$@" || status=$?
  fi
  ((status == 0 || status == 3)) || return "$status"
  ((status == 0)) || touch "$state/skip"
  touch "$state/began" "$state/met"
  if [[ -s $state/waiting || -f $state/skip ]]; then hook_steps; fi
}

run_job() {
  cd -- "${WHITTLE_PATH:-.}" || return
  project=$PWD
  echo "WHITTLE_JOB_STATE=$state" >> "$GITHUB_ENV"
  mkfifo "$state/ended"
  plan=$state/plan
  head=$(git rev-parse HEAD 2> /dev/null || grep -sx '[0-9a-f]*' .git/HEAD || echo "$GITHUB_SHA")
  declare -p head folder args plan project > "$state/settings"
  # After a failure, what did arrive may not be the latest.
  transfer download whittle-decision- "$plan" || rm -rf "$plan"
  if ((${GITHUB_RUN_ATTEMPT:-1} > 1)) && grep -qs '"keeps_passes"' "$plan/decision.json"; then
    transfer download whittle-job- "$state/attempts" || true
  fi
  start_part
}

# If this fails, the first decision stands.
decide_again() {
  [[ " ${args[*]} " != *" --shadow "* ]] && ! grep -qs '"shadow": *true' "$plan/decision.json" || return 0
  mkdir -p "$plan"
  add_labels
  clone_history "$head" &&
    whittle generate --repo "$history" --head "$head" --map "$1" --format github "${args[@]}" \
      --first-decision "$plan/decision.json" \
      --save-decision "$state/decision.json" --save-report "$state/report.md" > "$state/outputs" || return
  cp "$state/decision.json" "$plan"
  cat "$state/outputs" >> "$GITHUB_OUTPUT"
  cat "$state/report.md" >> "$GITHUB_STEP_SUMMARY"
  share_decision "$state/outputs" "-${1##*/}"
}

run_map() {
  local map line flags=() recorded=
  [[ ! -f $state/skip ]] || return 0
  [[ ! -s $state/waiting ]] || recorded=true
  run_after-job || true
  while read -r line; do [[ -z $line ]] || flags+=(--build-dir "$line"); done <<< "$WHITTLE_BUILD_DIR"
  mkdir "$state/maps"
  whittle job --head "$head" --record "$state/maps" "${args[@]}" "${flags[@]}" -- true || true
  for map in "$state"/maps/*.map.json.gz; do
    if [[ -f $map ]] && whittle proposed; then
      decide_again "$map" || whittle_say "the builds were not compared, so the first decision stands"
    elif [[ -f $map && $recorded ]]; then
      transfer upload "whittle-job-${GITHUB_RUN_ATTEMPT:-1}-${map##*/}" "$map" || true
    fi
  done
  start_part --after-map
}

# A step can slip past the hook in ways that no workflow shows, so the recording must prove that none
# did. The workflow says how many steps a passing job starts at least. Of the others, the runner's
# scripts tell: it leaves one in RUNNER_TEMP for each step that it started.
saw_every_step() {
  local script
  [[ ${BASH_ENV:-} == "$state/hook" ]] || return
  [[ $WHITTLE_STATUS != success ]] || (($(wc -l < "$state/scripts") >= $(< "$state/waiting"))) || return
  for script in "$RUNNER_TEMP"/????????-????-????-????-????????????.sh; do
    [[ ! $script -nt $state/began ]] || grep -qxF "${script##*/}" "$state/met" || return
  done
}

run_after-job() {
  [[ $state && -s $state/waiting ]] || return 0
  local file name status=1 pid whole=
  pid=$(< "$state/pid")
  [[ $WHITTLE_STATUS == success ]] && status=0
  touch "$state/scripts"
  if saw_every_step; then whole=true; fi
  rm "$state/waiting" "$state/scripts"
  if [[ -z $whole ]]; then
    whittle_say "the recorder did not see all the job's steps, so its recording is dropped"
    kill -KILL "$pid"
    return 1
  fi
  : > "$state/log"
  echo "$status" 1<> "$state/ended"
  # A container's first process may never reap it.
  while grep -qs '^State:.[^Z]' "/proc/$pid/status"; do sleep 0.05; done
  tr -d '\0' < "$state/log"
  for file in "$state"/recordings/*.recording; do
    # With the job's name in it, a pattern that is meant for the job's own artifacts could match.
    name=$(sha256sum <<< "${file##*/}")
    [[ ! -f $file ]] || { transfer upload "whittle-job-${name:0:32}" "$file" && rm "$file"; }
  done
}
