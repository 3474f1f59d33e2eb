# Set REGISTRY in the pipeline's settings.
env:
  IMAGE: $REGISTRY/kernels:$BUILDKITE_COMMIT

test: &test
  depends_on: image
  command: docker run --rm $$DEVICES $$IMAGE-$$BACKEND build/test_ops $$OP
  if_changed: "{include,src,tests}/**"
  whittle: {targets: [h100, mi300]}

steps:
  - label: Image
    key: image
    commands:
      - docker build --build-arg BASE --build-arg FLAGS --tag $$IMAGE-$$BACKEND .
      - docker push $$IMAGE-$$BACKEND
    if_changed: Dockerfile
    whittle: {targets: [h100, mi300]}
  - {<<: *test, label: scale, key: scale, env: {OP: scale}}
  - {<<: *test, label: relu, key: relu, env: {OP: relu}}
  - {<<: *test, label: sigmoid, key: sigmoid, env: {OP: sigmoid}}
  - {<<: *test, label: sum, key: sum, env: {OP: sum}}
  - {<<: *test, label: maximum, key: maximum, env: {OP: maximum}}
  - {<<: *test, label: softmax, key: softmax, env: {OP: softmax}}
  - {<<: *test, label: transpose, key: transpose, env: {OP: transpose}}
