# For every branch but the default one. To let whittle decide, delete --shadow.
# --passed leaves out what passed in earlier builds; for later pushes, set WHITTLE_BUILDKITE_TOKEN.
# --picker adds a form for running skipped steps.
steps:
  - label: whittle
    key: whittle
    if: build.branch != pipeline.default_branch || build.pull_request.id != null
    command: whittle-buildkite upload --passed --score --shadow
    plugins: [./.whittle/buildkite/whittle-buildkite-plugin]
