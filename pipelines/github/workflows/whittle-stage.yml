# Runs one matrix of whittle's jobs. Add any set-up that your commands need before "Run".
name: whittle stage
on:
  workflow_call:
    inputs:
      matrix: {type: string, required: true}
      record: {type: boolean, default: false}

jobs:
  job:
    # `whittle score` finds each step's outcome by this name.
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(inputs.matrix) }}
    runs-on: ${{ matrix.runs_on || 'ubuntu-latest' }}
    container: ${{ matrix.container }}
    # A matrix cannot hold a secret. For a private registry, put these in place of that line:
    # container:
    #   image: ${{ matrix.container.image || matrix.container }}
    #   credentials: {username: "${{ secrets.REGISTRY_USER }}", password: "${{ secrets.REGISTRY_PASSWORD }}"}
    timeout-minutes: ${{ matrix.timeout_minutes }}
    continue-on-error: ${{ matrix.soft_fail }}
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - if: inputs.record || matrix.tests
        uses: ./.whittle/github/action
        with: {command: install}
        continue-on-error: true
      # Without the plan, every test runs.
      - if: matrix.tests
        uses: actions/download-artifact@v8
        with: {name: whittle-plan, path: "${{ runner.temp }}/whittle-plan"}
        continue-on-error: true
      - name: Run
        shell: bash
        run: bash -ec "$WHITTLE_JOB_EXPORTS"$'\n'"${WHITTLE_JOB_COMMAND:?}"
        env:
          WHITTLE_JOB_EXPORTS: ${{ matrix.exports }}
          WHITTLE_JOB_COMMAND: ${{ matrix.command }}
      - if: (inputs.record || matrix.tests) && !cancelled()
        uses: actions/upload-artifact@v7
        with:
          name: whittle-recordings-${{ matrix.stage }}-${{ strategy.job-index }}-${{ github.run_attempt }}
          path: .whittle-recordings
          include-hidden-files: true
          if-no-files-found: ignore
          retention-days: 7
        continue-on-error: true
