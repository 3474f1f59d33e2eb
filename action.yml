name: whittle
description: Runs only the jobs and tests that a change can affect, and keeps the evidence for that.
inputs:
  command:
    description: job, map, plan, score, collect, or install to only put whittle on the PATH
    default: plan
  args:
    description: Flags of `whittle job`, `generate` or `collect`, split at white space
    default: ""
  build-dir:
    description: For map, the folders of the build, one a line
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
    description: For the fetch, the labels, the comment and the run's jobs
    default: ${{ github.token }}
  url:
    description: A release tarball. The default is in install.env, or else whittle on the PATH, or this action's release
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
  inputs:
    description: For job, in a workflow that others call - toJSON(inputs)
    default: ""
  path:
    description: For job, the folder that the project is checked out into
    default: ""
  file:
    description: For job, where two called workflows have a job of this id - the name of this one's file
    default: ""
  matrix:
    description: Leave this as it is
    default: ${{ toJSON(matrix) }}
  status:
    description: Leave this as it is
    default: ${{ job.status }}
outputs:
  skip:
    description: The ids of this workflow's jobs that need not start, each between spaces
  idle:
    description: A JSON object that has, by a job's id, entries for `exclude` of the legs that need not start
  any:
    description: Whether any job runs
  matrix:
    description: All the jobs
  keys:
    description: The running steps, as a JSON array
  skipped:
    description: The others, as WHITTLE_SKIPPED takes them
  commandless:
    description: The running steps that have no command, and so no job in the matrix
  run:
    description: A JSON object with each run_KEY and GROUP_any
  matrices:
    description: A JSON array of matrices, to run in order. None is empty or too large
  stages:
    description: How many there are
  shadow:
    description: Whether declared paths decided
runs:
  using: node24
  main: pipelines/github/action/index.mjs
  post: pipelines/github/action/index.mjs
