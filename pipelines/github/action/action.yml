name: whittle
description: Decides which steps a change needs, and keeps the evidence for that.
inputs:
  command:
    description: plan, score, collect, or install to only put whittle on the PATH
    default: plan
  args:
    description: Flags of `whittle generate` or `whittle collect`, split at white space
    default: ""
  label:
    description: One more label, such as "ci-level 3"
    default: ""
  results:
    description: For score, the outcomes as JSON, such as toJSON(needs). The default is this run's jobs
    default: ""
  comment:
    description: Whether to keep a comment on the pull request
    default: "true"
  token:
    description: For the comment and the run's jobs
    default: ${{ github.token }}
  url:
    description: A release tarball. The default is in install.env, or else whittle is on the PATH
    default: ""
  sha256:
    description: Its checksum
    default: ""
  source:
    description: Or a git URL to build whittle from
    default: ""
  ref:
    description: The commit or tag to build
    default: ""
outputs:
  any:
    description: Whether any job runs
    value: ${{ steps.whittle.outputs.any }}
  matrix:
    description: All the jobs
    value: ${{ steps.whittle.outputs.matrix }}
  keys:
    description: The running steps, as a JSON array
    value: ${{ steps.whittle.outputs.keys }}
  skipped:
    description: The others, as WHITTLE_SKIPPED takes them
    value: ${{ steps.whittle.outputs.skipped }}
  commandless:
    description: The running steps that have no command, and so no job in the matrix
    value: ${{ steps.whittle.outputs.commandless }}
  run:
    description: A JSON object with each run_KEY and GROUP_any
    value: ${{ steps.whittle.outputs.run }}
  matrices:
    description: A JSON array of matrices, to run in order. None is empty or too large
    value: ${{ steps.whittle.outputs.matrices }}
  stages:
    description: How many there are
    value: ${{ steps.whittle.outputs.stages }}
  shadow:
    description: Whether declared paths decided
    value: ${{ steps.whittle.outputs.shadow }}
runs:
  using: composite
  steps:
    - id: whittle
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/main.sh"
      env:
        WHITTLE_COMMAND: ${{ inputs.command }}
        WHITTLE_ARGS: ${{ inputs.args }}
        WHITTLE_LABEL: ${{ inputs.label }}
        WHITTLE_RESULTS: ${{ inputs.results }}
        WHITTLE_COMMENT: ${{ inputs.comment }}
        WHITTLE_TOKEN: ${{ inputs.token }}
        WHITTLE_URL: ${{ inputs.url }}
        WHITTLE_SHA256: ${{ inputs.sha256 }}
        WHITTLE_SOURCE: ${{ inputs.source }}
        WHITTLE_REF: ${{ inputs.ref }}
