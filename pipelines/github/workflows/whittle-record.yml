# Runs the default branch's steps under the recorder, and publishes the evidence. A scheduled or
# manual run records everything.
name: whittle record
on:
  push:
    branches: [main, master]
  schedule:
    - cron: "17 3 * * 0"
  workflow_dispatch:
permissions: {contents: read}

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      matrices: ${{ steps.whittle.outputs.matrices }}
      stages: ${{ steps.whittle.outputs.stages }}
    steps:
      - uses: actions/checkout@v6
        with: {fetch-depth: 0}
      - id: whittle
        uses: ./.whittle/github/action
        # To let whittle decide, delete --shadow.
        with: {args: --record --shadow}
      - if: steps.whittle.outputs.stages > 4
        run: echo "The steps need more stages than this workflow has. Add some." && exit 1
      - if: steps.whittle.outputs.commandless != '[]'
        run: echo "No job would run these steps, which have no command - $KEYS" && exit 1
        env: {KEYS: "${{ steps.whittle.outputs.commandless }}"}
      - uses: actions/upload-artifact@v7
        with: {name: whittle-plan, path: "${{ runner.temp }}/whittle-plan", overwrite: true}
        continue-on-error: true

  # Each job is in a later stage than all that it depends on.
  stage1:
    needs: [plan]
    if: needs.plan.outputs.stages >= 1
    uses: ./.github/workflows/whittle-stage.yml
    secrets: inherit
    with:
      matrix: ${{ toJSON(fromJSON(needs.plan.outputs.matrices)[0]) }}
      record: true
  stage2:
    needs: [plan, stage1]
    if: needs.plan.outputs.stages >= 2
    uses: ./.github/workflows/whittle-stage.yml
    secrets: inherit
    with:
      matrix: ${{ toJSON(fromJSON(needs.plan.outputs.matrices)[1]) }}
      record: true
  stage3:
    needs: [plan, stage2]
    if: needs.plan.outputs.stages >= 3
    uses: ./.github/workflows/whittle-stage.yml
    secrets: inherit
    with:
      matrix: ${{ toJSON(fromJSON(needs.plan.outputs.matrices)[2]) }}
      record: true
  stage4:
    needs: [plan, stage3]
    if: needs.plan.outputs.stages >= 4
    uses: ./.github/workflows/whittle-stage.yml
    secrets: inherit
    with:
      matrix: ${{ toJSON(fromJSON(needs.plan.outputs.matrices)[3]) }}
      record: true

  collect:
    needs: [plan, stage1, stage2, stage3, stage4]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-latest
    permissions: {contents: write}
    steps:
      - uses: actions/checkout@v6
        with: {fetch-depth: 0}
      - uses: actions/download-artifact@v8
        with: {pattern: whittle-recordings-*, path: .whittle-recordings}
        continue-on-error: true
      - uses: ./.whittle/github/action
        with: {command: collect}
        continue-on-error: true
