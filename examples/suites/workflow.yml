name: gpu
on: [pull_request]
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include: [{target: gfx942, runner: mi325-8}, {target: gfx950, runner: mi355-8}]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0}
      - id: whittle
        uses: ./.whittle/github/action
        with: {comment: false}
      - if: steps.whittle.outputs.keys != '[]'
        env:
          WHITTLE_SKIPPED: ${{ steps.whittle.outputs.skipped }}
          WHITTLE_TARGET: ${{ matrix.target }}
        run: |
          bin=$(dirname "$(command -v whittle)")
          docker run -dt --name tests --device=/dev/kfd --device=/dev/dri -w /workspace -v "$PWD:/workspace" \
            -v "$bin:/usr/local/sbin:ro" -v "$bin/../lib/whittle:/usr/local/lib/whittle:ro" "$IMAGE"
          trap 'docker rm -f tests' EXIT
          docker exec -e WHITTLE_SKIPPED -e WHITTLE_TARGET tests ./suites.sh
