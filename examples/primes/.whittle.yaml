pipeline: [steps.yml]
tests: true
