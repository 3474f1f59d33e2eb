# The tests have no container engine, so this follows jobs into real containers.
name: containers
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  docker:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      # The packages are built on Debian 12, which is what lets them start on glibc 2.28.
      - run: docker run --rm -v "$PWD:/src" -w /src debian:12 scripts/package
      - run: |
          mkdir "$RUNNER_TEMP/whittle"
          tar -xzf build/packages/*.tar.gz -C "$RUNNER_TEMP/whittle" --strip-components=1
          echo "$RUNNER_TEMP/whittle/bin" >> "$GITHUB_PATH"
      - run: .ci/follow-containers ubuntu:24.04 alpine:3
      - run: .ci/follow-containers almalinux:8 alpine:3
