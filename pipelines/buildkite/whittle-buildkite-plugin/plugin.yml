name: whittle
description: Puts whittle and the whittle-buildkite command on a step's PATH.
author: whittle
requirements: [bash, git]
configuration:
  properties:
    url: {type: string, description: A release tarball}
    sha256: {type: string, description: Its checksum}
    source: {type: string, description: A git URL to build whittle from}
    ref: {type: string, description: The commit or tag to build}
  dependencies:
    url: [sha256]
  additionalProperties: false
