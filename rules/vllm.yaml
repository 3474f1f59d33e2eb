# vllm-project/vllm and its forks.

dialect:
  file: .buildkite/ci_config.yaml
  workspace: /vllm-workspace
  working_dir: /vllm-workspace/tests
  backend: cuda
  mirrors: {amd: rocm}
  always: ["image-build*", ensure-ci-base-amd, refresh-rocm-base-amd]
  docs: ["docs/**", "**.md", mkdocs.yaml]

# The tree has no symbolic links.
follow_links: false

# Written into the source tree at configure time.
generated:
  "csrc/libtorch_stable/quantization/marlin/{sm*_kernel_*.cu,kernel_*.cu,kernel_selector.h}":
    [csrc/libtorch_stable/quantization/marlin/generate_kernels.py]
  "csrc/libtorch_stable/moe/marlin_moe_wna16/{sm*_kernel_*.cu,kernel_*.cu,kernel_selector.h}":
    [csrc/libtorch_stable/moe/marlin_moe_wna16/generate_kernels.py]
  "csrc/libtorch_stable/quantization/machete/generated/**":
    - csrc/libtorch_stable/quantization/machete/generate.py
    - csrc/cutlass_extensions/vllm_cutlass_library_extension.py
  csrc/cpu/cpu_attn_dispatch_generated.h: [csrc/cpu/generate_cpu_attn_dispatch.py]
  # Downloaded at the versions that the build files pin.
  ".deps/**": [CMakeLists.txt]

# No step of this pipeline uses these, except one that declares them or names them in a command.
ignore:
  # GitHub's own checks, and the settings of linters, editors and assistants.
  - "{.github,.claude,.gemini}/**"
  - "{.clang-format,.markdownlint.yaml,.pre-commit-config.yaml,.shellcheckrc,codecov.yml}"
  - "requirements/docs.{in,txt}"
  # Tools and benchmarks that people run by hand.
  - "benchmarks/**"
  - "tools/{pre_commit,profiler,recipes,gumbel_precision,vllm-tpu}/**"
  - "tools/{generate_cmake_presets,generate_versions_json,report_build_time_ninja}.py"
  # Other pipelines, with their scripts and images.
  - ".buildkite/{amd-disagg,intel_jobs,performance-benchmarks}/**"
  - ".buildkite/{test-amd,test-pipeline,release-pipeline,ci_config_intel,ci_config_rocm}.yaml"
  - ".buildkite/scripts/{tpu,xpu}/**"
  - ".buildkite/scripts/{annotate,publish,push,upload}-*"
  - ".buildkite/scripts/*nightly-{index,builds}*"
  - ".buildkite/scripts/hardware_ci/run-{tpu-*,cpu-test-ppc64le.sh,cpu-test-s390x.sh}"
  - "docker/Dockerfile.{ppc64le,s390x,tpu,rocm_gfx1250,rocm_base_gfx1250}"
  - build_vllm_ppc64le.sh

images:
  cuda:
    dockerfile: docker/Dockerfile
    target: test
    built_by: [image-build, arm64-image-build]
    inputs:
      - &test_utils "tests/vllm_test_utils/**"
      - "docker/{docker-bake.hcl,versions.json}"
      - .buildkite/image_build/image_build.sh
    payload:
      # The code under test. Python tests import the parser and tokenizer crates without declaring
      # them, so those two are not listed.
      - &code "{vllm,tests,examples}/**"
      - &crates "rust/src/{bench,chat,cmd,engine-core-client,llm,managed-engine,metrics,mock-engine,server,text,tracing}/**"
      - "rust/proto/**"
      # Copied, but compiled only for other hardware.
      - "csrc/{cpu,rocm}/**"
      - cmake/hipify.py
  cpu:
    dockerfile: docker/Dockerfile.cpu
    target: vllm-test
    # The test steps among these build the image themselves.
    built_by:
      - image-build-cpu
      - cpu-arm64-image-build
      - arm-cpu-test
      - cpu-kernel-tests
      - cpu-language-generation-and-pooling-model-tests
      - cpu-quantization-model-tests
      - cpu-distributed-tests-pp-tp
      - cpu-distributed-tests-dp-tp
      - cpu-multi-modal-model-tests-n
      - cpu-qwen2-5-vl-multimodal-tests
    inputs: [*test_utils, "csrc/cpu/**", .buildkite/image_build/image_build_cpu.sh]
    payload: [*code, *crates, "rust/proto/**", "{docker,.buildkite}/**"]
  rocm-base:
    dockerfile: docker/Dockerfile.rocm_base
    built_by: refresh-rocm-base-amd
  rocm-ci-base:
    dockerfile: docker/Dockerfile.rocm
    target: ci_base
    built_by: ensure-ci-base-amd
  rocm:
    dockerfile: docker/Dockerfile.rocm
    target: test
    built_by: image-build-amd
    inputs:
      - *test_utils
      - "docker/{ci-rocm,docker-bake-rocm}.hcl"
      - ".buildkite/scripts/{rocm/**,ci-bake-rocm.sh,hardware_ci/run-amd-test.sh}"
    payload: [*code, *crates, "rust/proto/**", "csrc/cpu/**"]
  xpu:
    dockerfile: docker/Dockerfile.xpu
    built_by: image-build-xpu
    payload: [*code, *crates, "rust/proto/**"]
