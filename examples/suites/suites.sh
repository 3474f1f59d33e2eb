#!/usr/bin/env bash
# Runs inside the container: builds once, then runs the selected suites, even if one fails.
status=0
whittle run --step build -- ci/build || exit
for suite in core torch jax torch-multi jax-multi examples; do
  whittle run --step "$suite" -- "ci/$suite" || status=1
done
exit "$status"
