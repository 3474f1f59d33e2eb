pipeline: [steps.yml]
targets:
  gfx942: {backend: rocm, runs_on: mi325-8, features: [multi-gpu]}
  gfx950: {backend: rocm, runs_on: mi355-8, features: [multi-gpu]}
