# shellcheck shell=bash disable=SC2154
# Gets the commits and the evidence that a decision needs, for main.sh.

base=${GITHUB_BASE_REF:-}
if [[ ${GITHUB_REF:-} =~ ^refs/heads/gh-readonly-queue/(.*)/pr- ]]; then base=${BASH_REMATCH[1]}; fi
# A push to another branch is compared with the default one.
if [[ ${GITHUB_EVENT_NAME:-} == push && -z $base ]]; then
  base=$("${WHITTLE_NODE:-node}" -p 'JSON.parse(fs.readFileSync(process.env.GITHUB_EVENT_PATH)).repository?.default_branch ?? ""' 2> /dev/null) || true
fi

# The checkout may keep no credentials. The empty value drops those that it does keep.
authorise_git() {
  [[ ${WHITTLE_TOKEN:-} && ${GITHUB_SERVER_URL:-} ]] || return 0
  local key=http.$GITHUB_SERVER_URL/.extraheader at=${GIT_CONFIG_COUNT:-0} value
  for value in "" "Authorization: basic $(printf 'x-access-token:%s' "$WHITTLE_TOKEN" | base64 -w0)"; do
    export "GIT_CONFIG_KEY_$at=$key" "GIT_CONFIG_VALUE_$at=$value" GIT_CONFIG_COUNT=$((at + 1))
    at=$GIT_CONFIG_COUNT
  done
}

# A clone of our own leaves the job's checkout as it is, whoever owns it and if it has no .git.
clone_history() {
  local origin
  history=$state/history
  [[ ! -d $history ]] || return 0
  origin=$(git config -f .git/config remote.origin.url 2> /dev/null || echo "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY")
  git init -q --bare "$history"
  (
    cd "$history" || exit
    git remote add origin "$origin"
    whittle_retry git fetch -q --no-tags --depth 1000 origin "$1" ${base:+"+refs/heads/$base:refs/remotes/origin/$base"}
    git update-ref --no-deref HEAD "$1"
    whittle_fetch_evidence
  )
}

# With a published action whittle's own jobs check nothing out, so on a runner that keeps its
# workspace they find what an earlier job left.
is_own_job() { [[ ${GITHUB_JOB:-} == whittle || ${GITHUB_JOB:-} == whittle-collect ]]; }
has_checkout() {
  [[ -e .git ]] && { ! is_own_job || [[ $(git rev-parse HEAD 2> /dev/null) == "$GITHUB_SHA" ]]; }
}

enter_history() {
  if has_checkout; then
    whittle_fetch "$base"
  else
    clone_history "$GITHUB_SHA"
    cd "$history" || exit
  fi
}

# The runs of this workflow for the pull request's branch. whittle checks whose each recording is.
earlier_runs() {
  local workflow=${GITHUB_WORKFLOW_REF%@*} branch
  branch=$(jq -rn --arg name "${GITHUB_HEAD_REF:-$GITHUB_REF_NAME}" '$name | @uri')
  transfer call GET "actions/workflows/${workflow##*/}/runs?per_page=30&branch=$branch" |
    jq --slurpfile event "$GITHUB_EVENT_PATH" '.workflow_runs[] |
      select(.head_repository.id == ($event[0] | .pull_request.head.repo // .repository).id) | .id'
}

# Gives a bare --passed among the arguments a folder with the recordings of those runs.
add_passed() {
  local at run id passed=$state/passed
  for at in "${!args[@]}"; do
    [[ ${args[at]} == --passed ]] || continue
    args[at]=--passed=$passed
    mkdir -p "$passed"
    whittle proposed || continue
    for run in $(earlier_runs); do
      for id in $(api_list "actions/runs/$run/artifacts" '.artifacts[]' |
        jq 'select((.name | test("^whittle-(job|recordings)-")) and (.expired | not)) | .id'); do
        { transfer call GET "actions/artifacts/$id/zip" > "$state/zip" && unzip -qo "$state/zip" -d "$passed/$id"; } ||
          whittle_say "cannot read an earlier recording, so its tests run again"
      done
    done
    whittle_fetch_recorded "$passed"
  done
}
