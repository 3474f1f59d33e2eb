# The workflow holds the commands, so these steps need none.
steps:
  - group: gpu
    whittle: {targets: [gfx942, gfx950]}
    steps:
      - {key: build, if_changed: "lib/**"}
      - {key: core, depends_on: build, if_changed: ["lib/common/**", "tests/cpp/**"]}
      - {key: torch, depends_on: build, if_changed: &torch ["{lib,tests}/torch/**", "lib/common/**"]}
      - {key: jax, depends_on: build, if_changed: &jax ["{lib,tests}/jax/**", "lib/common/**"]}
      - {key: torch-multi, depends_on: build, if_changed: *torch, whittle: {requires: [multi-gpu]}}
      - {key: jax-multi, depends_on: build, if_changed: *jax, whittle: {requires: [multi-gpu]}}
      - {key: examples, depends_on: build, if_changed: "{lib,examples}/**", whittle: {level: 3}}
