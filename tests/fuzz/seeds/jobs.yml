group: Kernels
depends_on: [image]
steps:
  - label: Attention (%N)
    device: h100
    working_dir: /workspace/tests
    source_file_dependencies: [csrc/, "!csrc/cpu"]
    commands:
      - |
        pytest -v a.py
    mirror: {amd: {device: mi300, env: {A: b}}}
