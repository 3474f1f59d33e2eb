env: &env {A: "1"}
agents: [queue=a]
steps:
  - {key: a, command: make, parallelism: 2, env: {<<: *env}, whittle: {gate: true, watch: [a/**]}}
  - wait
  - group: G
    if_changed: {include: ["src/**"], exclude: "*.md"}
    steps:
      - {label: B, commands: [cd x, "pytest {{matrix.os}}"], depends_on: [{step: a}],
         matrix: {setup: {os: [p, q]}, adjustments: [{with: {os: q}, skip: true}]}}
      - block: Go
        fields: [{key: f, text: F}]
      - {key: c, command: c, whittle: {batch: one, level: 2, optional: true}}
---
- trigger: other
