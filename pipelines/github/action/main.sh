#!/usr/bin/env bash
# The action's commands. Its inputs arrive as WHITTLE_* variables.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
# shellcheck source=pipelines/lib.sh
source "$here/../../lib.sh"

# A runner cannot delete what root left in RUNNER_TEMP, and goes on. So each job has a new folder,
# which the action's later steps find by this variable.
state=${WHITTLE_JOB_STATE:-}
make_state() {
  state=$(mktemp -d "$RUNNER_TEMP/whittle-job-XXXXXX")
  # A step may change its user, and its shell still reads the hook.
  chmod 755 "$state"
}

# shellcheck source=pipelines/github/action/history.sh
source "$here/history.sh"
# shellcheck source=pipelines/github/action/job.sh
source "$here/job.sh"

marker='<!-- whittle -->'
read -r -d '' -a args <<< "${WHITTLE_ARGS:-}" || true

transfer() { "${WHITTLE_NODE:-node}" "$here/transfer.mjs" "$@"; }
whittle_get() { transfer get "$@"; }

# Prints the items of every page of a list, which the filter picks out of a page.
api_list() {
  local page items
  for ((page = 1; page <= 100; page++)); do
    items=$(transfer call GET "$1?per_page=100&page=$page" | jq -c "$2") || return
    printf '%s\n' "$items"
    (($(wc -l <<< "$items") == 100)) || break
  done
}

is_copy() { [[ ${GITHUB_REF:-} =~ ^refs/heads/pull-request/[0-9]+$ ]]; }
pull_request_number() {
  if is_copy; then echo "${GITHUB_REF##*/}"; else jq '.pull_request.number // empty' "$GITHUB_EVENT_PATH"; fi
}

# A run that is started again still has the labels of its first try in its event. A push has none.
add_labels() {
  local number label labels
  [[ ${WHITTLE_LABEL:-} ]] && args+=(--label "$WHITTLE_LABEL")
  is_copy || { ((${GITHUB_RUN_ATTEMPT:-1} > 1)) && [[ $GITHUB_EVENT_NAME == pull_request ]]; } || return 0
  if number=$(pull_request_number) &&
    labels=$(api_list "issues/$number/labels" '.[]' | jq -r .name); then
    while IFS= read -r label; do args+=(--label "$label"); done <<< "$labels"
  else
    whittle_say "cannot read the labels, so everything runs"
    args+=(--run-all)
  fi
}

post_comment() {
  local number=$1 id
  id=$(api_list "issues/$number/comments" '.[]' | jq -s --arg marker "$marker" \
    'map(select(.user.type == "Bot" and (.body | startswith($marker))))[0].id // empty') || return
  if [[ $id ]]; then set -- PATCH "issues/comments/$id"; else set -- POST "issues/$number/comments"; fi
  jq -Rs --arg marker "$marker" '{body: ($marker + "\n" + .)[:65000]}' "$plan/comment.md" |
    transfer call "$@" > /dev/null
}

# The summary always has the text, since a fork's token cannot comment.
publish() {
  local number
  cat "$1" >> "$GITHUB_STEP_SUMMARY"
  cat "$@" > "$plan/comment.md"
  number=$(pull_request_number)
  [[ $number && $WHITTLE_COMMENT == true ]] || return 0
  post_comment "$number" || echo "::notice::whittle could not comment; its report is in the job's summary"
}

# GitHub drops an output that holds a secret of the job, which may be as common as a user's name.
# With every third character escaped, none is there to be found.
matrices() {
  sed -n 's/^matrix=//p' "$plan/outputs" | jq -r '
    def hex: "0123456789abcdef"[.:. + 1];
    def hide: if type == "string" then "\"" + (explode | to_entries | map(
        if .key % 3 == 2 and .value < 128 then "\\u00" + (.value / 16 | floor | hex) + (.value % 16 | hex)
        else [.value] | implode | tojson[1:-1] end) | join("")) + "\""
      elif type == "array" then "[" + (map(hide) | join(",")) + "]"
      elif type == "object" then "{" + (to_entries | map((.key | hide) + ":" + (.value | hide)) | join(",")) + "}"
      else tojson end;
    .include | group_by(.stage) | map({include: .}) | tojson as $plain | hide | if length < 450000 then . else $plain end'
}

# Takes the outputs of `generate`, and an ending for the artifact's name.
share_decision() {
  grep -qx artifacts=false "$1" ||
    transfer upload "whittle-decision-${GITHUB_RUN_ATTEMPT:-1}${2:-}" "$plan/decision.json" || true
}

# Main runs every test, and needs a decision only to deal them.
share_deals() {
  grep -q '"split": {' "$plan/decision.json" || return 0
  whittle generate --format json --run-all "${args[@]}" > "$plan/decision.json"
  share_decision "$plan/outputs"
}

run_plan() {
  # The workflows upload this folder by name. One that cannot be deleted can still be renamed.
  [[ ! -e $plan ]] || mv -T "$plan" "$state.old"
  mkdir "$plan"
  enter_history
  add_labels
  add_passed
  whittle generate --format github --save-decision "$plan/decision.json" \
    --save-report "$plan/report.md" "${args[@]}" > "$plan/outputs"
  {
    cat "$plan/outputs"
    echo "shadow=$(jq .shadow "$plan/decision.json")"
    echo "matrices=$(matrices)"
    echo "run=$(jq -Rnc '[inputs | capture("^(?<key>run_[^=]*|[^=]*_any)=(?<value>true|false)$") | .value |= . == "true"] | from_entries' "$plan/outputs")"
  } >> "$GITHUB_OUTPUT"
  if grep -q ^skip= "$plan/outputs"; then
    whittle proposed || { share_deals; return; }
    share_decision "$plan/outputs"
  fi
  publish "$plan/report.md"
}

# The workflows that `init --platform` writes download into this folder by themselves.
gather_recordings() {
  recordings=$PWD/.whittle-recordings
  [[ -d $recordings ]] && ! is_own_job && return
  recordings=$state/recordings
  mkdir "$recordings"
  transfer download whittle-job- "$recordings" || true
}

run_score() {
  local status=0
  [[ -f $plan/decision.json ]] || transfer download whittle-decision- "$plan"
  touch "$plan/report.md"
  gather_recordings
  if [[ ${WHITTLE_RESULTS:-} ]]; then
    printf %s "$WHITTLE_RESULTS"
  else
    api_list "actions/runs/$GITHUB_RUN_ID/jobs" '.jobs[]' | jq -s '{jobs: .}'
  fi > "$plan/results.json"
  if has_checkout; then whittle_fetch_evidence; fi
  whittle score --decision "$plan/decision.json" --results "$plan/results.json" --format markdown \
    --recordings "$recordings" > "$plan/score.md" || status=$?
  ((status < 2)) || return "$status"
  ((status == 0)) || echo "::warning::whittle would have skipped a step or a test that failed"
  printf '\n---\n\n' >> "$plan/score.md"
  publish "$plan/score.md" "$plan/report.md"
}

run_collect() {
  gather_recordings
  # A branch that is not trusted records nothing.
  if [[ -z $(ls -A "$recordings") ]] && is_own_job; then
    whittle_say "no job was recorded, so there is nothing to publish"
    return
  fi
  enter_history
  whittle_publish --save-misses "$state/misses.md" "${args[@]}" "$recordings"
  [[ -s $state/misses.md ]] || return 0
  cat "$state/misses.md" >> "$GITHUB_STEP_SUMMARY"
  echo "::error::Work failed that whittle would have left out; see this job's summary"
}

# A published action takes the release of its own version.
name_own_release() {
  local version project=$here/../../../CMakeLists.txt
  [[ -z ${WHITTLE_URL:-}${WHITTLE_SOURCE:-} && ${GITHUB_ACTION_REPOSITORY:-} && -f $project ]] || return 0
  command -v whittle > /dev/null && return
  version=$(sed -n 's/^project(whittle VERSION \([0-9.]*\).*/\1/p' "$project")
  WHITTLE_URL=$GITHUB_SERVER_URL/$GITHUB_ACTION_REPOSITORY/releases/download/v$version
  WHITTLE_URL+=/whittle-$version-linux-$(uname -m).tar.gz
  whittle_get "$WHITTLE_URL.sha256" "$state/sha256"
  read -r WHITTLE_SHA256 _ < "$state/sha256"
}

plan=$RUNNER_TEMP/whittle-plan
if [[ $WHITTLE_COMMAND == job && $state ]]; then
  whittle_say "this job has the action already, so this step does nothing"
  exit
elif [[ $WHITTLE_COMMAND == map ]]; then
  # shellcheck source=/dev/null
  source "$state/settings"
  cd "$project"
  PATH=$folder:$PATH
  authorise_git
elif [[ $WHITTLE_COMMAND != after-job ]]; then
  make_state
  name_own_release
  folder=$(whittle_install)
  PATH=$folder:$PATH
  # In a job it would come before what the earlier steps put there.
  [[ $WHITTLE_COMMAND == job ]] || echo "$folder" >> "$GITHUB_PATH"
  authorise_git
fi
case $WHITTLE_COMMAND in
  job | map | after-job | plan | score | collect) "run_$WHITTLE_COMMAND" ;;
  install) ;;
  *) whittle_say "the command must be job, map, plan, score, collect or install" && exit 2 ;;
esac
