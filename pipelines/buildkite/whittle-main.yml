# For the default branch: runs the steps under the recorder, maps the builds, and publishes the
# evidence. A scheduled build runs everything. To let whittle decide, delete --shadow.
steps:
  - label: whittle
    key: whittle-main
    if: build.branch == pipeline.default_branch && build.pull_request.id == null
    command: whittle-buildkite upload --record --shadow
    plugins: [./.whittle/buildkite/whittle-buildkite-plugin]
