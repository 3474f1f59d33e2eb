name: download-artifact
description: A stand-in that takes artifacts from the folder $ARTIFACTS.
inputs:
  name: {description: One artifact}
  pattern: {description: Or several}
  path: {description: A folder}
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        mkdir -p "$TO"
        for found in $(compgen -G "$ARTIFACTS/$NAME"); do cp -r "$found/." "$TO"; done
      env: {NAME: "${{ inputs.name || inputs.pattern }}", TO: "${{ inputs.path }}"}
