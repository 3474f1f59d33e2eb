on:
  pull_request: {paths: ["src/v[0-9]+.c?", "!src/old/**"]}
env: {A: "${{ format('{0}-{1}', github.sha, 'it''s') }}"}
jobs:
  a:
    runs-on: ${{ matrix.os.name || 'ubuntu-latest' }}
    strategy:
      matrix: {os: [{name: macos-14}, {}], v: [1, "2"], exclude: [{v: 2}], include: [{v: 3}]}
    steps:
      - uses: actions/checkout@v6
      - {run: "make ${{ hashFiles('a/*') }}", if: "!contains(fromJSON('[1]'), matrix['v']) && always()"}
  b: {needs: a, if: "startsWith(github.ref, 'refs/tags/')", uses: ./jobs/b.yml}
