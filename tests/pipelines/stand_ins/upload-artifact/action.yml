name: upload-artifact
description: A stand-in that keeps artifacts in the folder $ARTIFACTS.
inputs:
  name: {description: Its name}
  path: {description: A folder}
runs:
  using: composite
  steps:
    - shell: bash
      run: if [[ -d $FROM ]]; then mkdir -p "$ARTIFACTS/$NAME" && cp -r "$FROM/." "$ARTIFACTS/$NAME"; fi
      env: {NAME: "${{ inputs.name }}", FROM: "${{ inputs.path }}"}
