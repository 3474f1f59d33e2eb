#!/usr/bin/env bash
# The action's commands. Its inputs arrive as WHITTLE_* variables.
set -euo pipefail
# shellcheck source=pipelines/lib.sh
source "$(dirname "$0")/../../lib.sh"

plan=$RUNNER_TEMP/whittle-plan
marker='<!-- whittle -->'
read -r -d '' -a args <<< "${WHITTLE_ARGS:-}" || true

api() {
  curl -fsS --max-time 60 -H 'Accept: application/vnd.github+json' \
    -H @<(printf 'Authorization: Bearer %s' "$WHITTLE_TOKEN") \
    "${@:2}" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/$1"
}

# Prints the items of every page of a list, which the filter picks out of a page.
api_list() {
  local page items
  for ((page = 1; page <= 100; page++)); do
    items=$(api "$1?per_page=100&page=$page" | jq -c "$2") || return
    printf '%s\n' "$items"
    (($(wc -l <<< "$items") == 100)) || break
  done
}

post_comment() {
  local number=$1 id
  id=$(api_list "issues/$number/comments" '.[]' | jq -s --arg marker "$marker" \
    'map(select(.user.type == "Bot" and (.body | startswith($marker))))[0].id // empty') || return
  if [[ $id ]]; then set -- "issues/comments/$id" -X PATCH; else set -- "issues/$number/comments"; fi
  jq -Rs --arg marker "$marker" '{body: ($marker + "\n" + .)[:65000]}' "$plan/comment.md" |
    api "$@" --data-binary @- > /dev/null
}

# The summary always has the text, since a fork's token cannot comment.
publish() {
  local number
  cat "$1" >> "$GITHUB_STEP_SUMMARY"
  cat "$@" > "$plan/comment.md"
  number=$(jq '.pull_request.number // empty' "$GITHUB_EVENT_PATH")
  [[ $number && $WHITTLE_COMMENT == true ]] || return 0
  post_comment "$number" || echo "::notice::whittle could not comment; its report is in the job's summary"
}

run_plan() {
  mkdir -p "$plan"
  whittle_fetch ""
  [[ ${WHITTLE_LABEL:-} ]] && args+=(--label "$WHITTLE_LABEL")
  whittle generate --format github --save-decision "$plan/decision.json" \
    --save-report "$plan/report.md" "${args[@]}" > "$plan/outputs"
  {
    cat "$plan/outputs"
    echo "shadow=$(jq .shadow "$plan/decision.json")"
    echo "matrices=$(sed -n 's/^matrix=//p' "$plan/outputs" | jq -c '.include | group_by(.stage) | map({include: .})')"
    echo "run=$(jq -Rnc '[inputs | capture("^(?<key>run_[^=]*|[^=]*_any)=(?<value>true|false)$") | .value |= . == "true"] | from_entries' "$plan/outputs")"
  } >> "$GITHUB_OUTPUT"
  publish "$plan/report.md"
}

run_score() {
  local status=0
  if [[ ${WHITTLE_RESULTS:-} ]]; then
    printf %s "$WHITTLE_RESULTS"
  else
    api_list "actions/runs/$GITHUB_RUN_ID/jobs" '.jobs[]' | jq -s '{jobs: .}'
  fi > "$plan/results.json"
  whittle score --decision "$plan/decision.json" --results "$plan/results.json" --format markdown \
    --recordings .whittle-recordings > "$plan/score.md" || status=$?
  ((status < 2)) || return "$status"
  ((status == 0)) || echo "::warning::whittle would have skipped a step or a test that failed"
  printf '\n---\n\n' >> "$plan/score.md"
  publish "$plan/score.md" "$plan/report.md"
}

run_collect() {
  mkdir -p .whittle-recordings
  whittle_fetch ""
  whittle_publish "${args[@]}" .whittle-recordings
}

folder=$(whittle_install)
PATH=$folder:$PATH
echo "$folder" >> "$GITHUB_PATH"
case $WHITTLE_COMMAND in
  plan | score | collect) "run_$WHITTLE_COMMAND" ;;
  install) ;;
  *) whittle_say "the command must be plan, score, collect or install" && exit 2 ;;
esac
