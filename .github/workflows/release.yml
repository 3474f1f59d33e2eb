name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    runs-on: ubuntu-latest
    # Its glibc is the one that the packages need. The tests make namespaces.
    container: {image: "debian:12", options: --privileged}
    steps:
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends git ca-certificates
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: mamba-org/setup-micromamba@v2
        with: {init-shell: none}
      - run: scripts/test
      - run: scripts/package
      - run: scripts/package-aarch64 && cp build-aarch64/packages/* build/packages
      - name: The tag is the version
        run: test "$(build/bin/whittle --version)" = "whittle ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v7
        with: {name: packages, path: build/packages, if-no-files-found: error}
  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with: {name: packages}
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
