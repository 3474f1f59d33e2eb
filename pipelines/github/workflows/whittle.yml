# Runs what a change needs. Make "whittle gate" the required check.
name: whittle
on:
  pull_request:
  merge_group:
permissions: {contents: read}
concurrency: {group: "whittle-${{ github.ref }}", cancel-in-progress: true}

jobs:
  plan:
    runs-on: ubuntu-latest
    permissions: {actions: read, contents: read, pull-requests: write}
    outputs:
      matrices: ${{ steps.whittle.outputs.matrices }}
      stages: ${{ steps.whittle.outputs.stages }}
      shadow: ${{ steps.whittle.outputs.shadow }}
    steps:
      - uses: actions/checkout@v6
        with: {fetch-depth: 0}
      - id: whittle
        uses: ./.whittle/github/action
        # To let whittle decide, delete --shadow.
        with: {args: --passed --shadow}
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
  stage2:
    needs: [plan, stage1]
    if: needs.plan.outputs.stages >= 2
    uses: ./.github/workflows/whittle-stage.yml
    secrets: inherit
    with:
      matrix: ${{ toJSON(fromJSON(needs.plan.outputs.matrices)[1]) }}
  stage3:
    needs: [plan, stage2]
    if: needs.plan.outputs.stages >= 3
    uses: ./.github/workflows/whittle-stage.yml
    secrets: inherit
    with:
      matrix: ${{ toJSON(fromJSON(needs.plan.outputs.matrices)[2]) }}
  stage4:
    needs: [plan, stage3]
    if: needs.plan.outputs.stages >= 4
    uses: ./.github/workflows/whittle-stage.yml
    secrets: inherit
    with:
      matrix: ${{ toJSON(fromJSON(needs.plan.outputs.matrices)[3]) }}

  # GitHub counts a skipped job as passed, so this one says which may have been skipped.
  gate:
    name: whittle gate
    needs: [plan, stage1, stage2, stage3, stage4]
    if: always()
    runs-on: ubuntu-latest
    steps:
      - env:
          PLAN: ${{ needs.plan.result }}
          COUNT: ${{ needs.plan.outputs.stages }}
          STAGES: ${{ needs.stage1.result }} ${{ needs.stage2.result }} ${{ needs.stage3.result }} ${{ needs.stage4.result }}
        shell: bash
        run: |
          [[ $PLAN == success && $COUNT =~ ^[0-9]+$ ]] || { echo "The planner failed."; exit 1; }
          read -r -a results <<< "$STAGES"
          for ((i = 0; i < COUNT; i++)); do
            [[ ${results[i]:-} == success ]] || { echo "Stage $((i + 1)) did not pass."; exit 1; }
          done

  score:
    needs: [plan, stage1, stage2, stage3, stage4]
    if: ${{ !cancelled() && needs.plan.outputs.shadow == 'true' }}
    runs-on: ubuntu-latest
    permissions: {actions: read, contents: read, pull-requests: write}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v8
        with: {name: whittle-plan, path: "${{ runner.temp }}/whittle-plan"}
        continue-on-error: true
      - uses: actions/download-artifact@v8
        with: {pattern: whittle-recordings-*, path: .whittle-recordings}
        continue-on-error: true
      - uses: ./.whittle/github/action
        with: {command: score}
