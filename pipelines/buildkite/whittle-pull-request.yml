# For every branch but the default one. To let whittle decide, delete --shadow and the second step.
# --picker adds a form for running skipped steps.
steps:
  - label: whittle
    key: whittle
    if: &not_main build.branch != pipeline.default_branch || build.pull_request.id != null
    command: whittle-buildkite upload --shadow
    plugins: &whittle [./.whittle/buildkite/whittle-buildkite-plugin]

  - label: Score whittle
    key: whittle-score
    if: *not_main
    # That includes all that it uploads.
    depends_on: whittle
    allow_dependency_failure: true
    soft_fail: true
    command: whittle-buildkite score
    plugins: *whittle
