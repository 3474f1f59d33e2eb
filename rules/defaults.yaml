# What holds in most repositories.

ignore:
  - "**/*.{md,rst,adoc}"
  - "{docs,doc}/**"
  - "{LICENSE,LICENCE,COPYING,NOTICE,AUTHORS,CONTRIBUTORS,CODEOWNERS,DCO}"
  - "{LICENSE,LICENCE,NOTICE}.txt"
  - "{.editorconfig,.git-blame-ignore-revs,.mailmap,CITATION.cff}"
  - "{mkdocs,.readthedocs}.{yml,yaml}"
  - ".github/{CODEOWNERS,FUNDING.yml,dependabot.yml,ISSUE_TEMPLATE/**}"
  - "{.idea,.vscode}/**"

# A file that a step's tests never opened can still reach them through something that was built
# where no recording saw it. So such a file is trusted only if it is listed here. Nothing is built
# from these:
inert:
  - "**/*.{png,jpg,jpeg,gif,svg,ico,pdf,ipynb,pyi}"
  - "**/{.gitignore,.gitkeep,py.typed}"
  - "{.github,.circleci,.devcontainer}/**"
  - ".{clang-format,clang-tidy,codecov.y*ml,flake8,gitlab-ci.yml,pre-commit-config.yaml,pylintrc,ruff.toml,yamllint*}"
  - "{codecov.y*ml,mypy.ini,pyrightconfig.json,ruff.toml}"
  - "{test,tests,benchmark,benchmarks,example,examples}/**/*.{py,sh,json,jsonl,yaml,yml,txt,csv}"
# A generator may read these, so they are trusted only by a step that used no such product.
data:
  - "**/*.{py,sh,json,jsonl,yaml,yml,txt,csv,tsv,xml,html,css,ini,cfg,log}"
  - "**/*.{npy,npz,pt,pth,pkl,safetensors,parquet,wav,mp4}"

# A job that reads one of these may do other work in a pull request than its recording shows.
event_variables: [
  BUILDKITE_BRANCH, BUILDKITE_MERGE_QUEUE_BASE_BRANCH, BUILDKITE_MERGE_QUEUE_BASE_COMMIT,
  BUILDKITE_MESSAGE, BUILDKITE_PULL_REQUEST, BUILDKITE_PULL_REQUEST_BASE_BRANCH,
  BUILDKITE_PULL_REQUEST_DRAFT, BUILDKITE_PULL_REQUEST_LABELS, BUILDKITE_PULL_REQUEST_REPO,
  BUILDKITE_SOURCE, GITHUB_BASE_REF, GITHUB_EVENT_NAME, GITHUB_EVENT_PATH, GITHUB_HEAD_REF,
  GITHUB_REF, GITHUB_REF_NAME, GITHUB_REF_PROTECTED]

known:
  # These four hold parts of absolute paths. One that starts with * may stand anywhere in a path.
  system: [
    /bin/, /etc/, /lib/, /lib64/, /nix/store/, /opt/rocm, /proc/, /sbin/, /usr/bin/, /usr/include/,
    /usr/lib, /usr/local/cuda, /usr/local/nvidia, /usr/sbin/, /usr/share/, /var/cache/, /var/log/,
    /var/lib/apt/, /var/lib/dpkg/, "*/lib/gcc/", "*/lib/clang/", "*/sysroot/"]
  tools: [
    /__t/, "*/hostedtoolcache/", "*/.asdf/", "*/.bun/", "*/.cache/bazelisk/", "*/.cache/ccache/",
    "*/.cache/go-build/", "*/.cache/huggingface/", "*/.cache/ms-playwright/", "*/.cache/pip/",
    "*/.cache/pre-commit/", "*/.cache/sccache/", "*/.cache/uv/", "*/.cargo/", "*/.ccache/",
    "*/.conan2/", "*/.deno/", "*/.dotnet/", "*/.gradle/", "*/.local/bin/uv", "*/.local/share/mise/",
    "*/.local/share/uv/", "*/.m2/", "*/.npm/", "*/.nv/", "*/.nvm/", "*/.pixi/bin/", "*/.pyenv/",
    "*/.rbenv/", "*/.rustup/", "*/.sdkman/", "*/.triton/", "*/torchinductor_"]
  bookkeeping: [
    "*/__pycache__", "*/.git/", "*/.coverage", "*/cache/nodeids", "*/pytest-of-", "*/CTestCostData",
    "*/Testing/Temporary/LastTest.log", "*/.whittle-"]
  tool_state: [
    "*/.pytest_cache/", "*/Testing/Temporary/", "*-info/", "*/.whittle", "*/whittle-job",
    "*/whittle-record", "*/libwhittle-record"]
  # Tests are left out of a run whose output only these read, since they fail by none of it.
  show_output: [tee, cat, tail, ts, tr, cut, uniq, ansi2txt, tox, nox, ninja, make, gmake]
  # A job may do other work in a pull request if a shell asks git for the branch, or if any program
  # does and one of the job's files has such a word.
  shells: [sh, bash, dash, zsh, ksh, mksh, fish, busybox]
  branch_questions: [
    --abbrev-ref, --show-current, --symbolic-full-name, symbolic-ref, name-rev, active_branch,
    .git/HEAD]
  version_stamps: "**/{CMakeLists.txt,*.cmake,*.cmake.in,setup.py,versioneer.py,_version.py}"

run_all:
  # Build systems, at any depth.
  - "**/{CMakeLists.txt,Makefile,GNUmakefile,makefile,meson.build}"
  - "**/*.cmake"
  - "**/{setup.py,setup.cfg,pyproject.toml}"
  - "{CMakePresets.json,meson_options.txt,meson.options,MANIFEST.in}"
  # The root's dependencies.
  - "{requirements,constraints}*.{txt,in}"
  - "requirements/**"
  - "{*.lock,*-lock.json,*-lock.yaml,go.sum,environment.yml,environment.yaml}"
  - "{compose,docker-compose}*.{yml,yaml}"
  - "docker-bake*.{hcl,json}"
  # What shapes every job's checkout and environment.
  - "{.gitattributes,.gitmodules}"
  - ".buildkite/hooks/**"
  - ".github/actions/**"

# Of those, the ones that only say how to build. Where the builds are compared, the comparison
# decides for them.
build_files:
  - "**/{CMakeLists.txt,CMakePresets.json,Makefile,meson.build,meson.options,meson_options.txt}"
  - "**/*.cmake"

# Programs that only check the sources, so that no test can depend on what they read. The recorder
# is built with this list, which must stay between its two brackets.
checkers: [flake8, mypy, pycodestyle, pyflakes, pylint, pyright, ruff, shellcheck]

# Tables under `tool` in pyproject.toml, of tools that neither build a package nor run its tests.
lint_tables: [
  autopep8, bandit, black, bumpversion, changelog, check-manifest, check-wheel-contents,
  cibuildwheel, codespell, commitizen, deptry, docformatter, flake8, gha-update, interrogate, isort,
  mypy, pydocstyle, pylint, pyproject-fmt, pyrefly, pyright, repo-review, ruff, scriv,
  semantic_release, spin, towncrier, ty, typos, vulture, yapf]

# The recorder cannot follow these, and they read nothing of a repository for a job.
harmless: [ldconfig, ldconfig.real, nvidia-modprobe, ld-linux.so.2, ld-linux-x32.so.2, git-lfs]

# These plugins run none of a project's code, so a recording of the command is one of the job.
# docker and docker-compose run the command, and the recorder with it.
setup_only:
  - "{docker,docker-compose,docker-login,ecr,artifacts,cache,sparse-checkout}"
  - "{secrets,cluster-secrets,vault-secrets,aws-ssm,aws-assume-role-with-web-identity}"
  - "{gcp-workload-identity-federation,test-collector}"
  - "{whittle,**/whittle}"

# The same of GitHub's actions, with what each reads without being told to. Any other makes its job
# run in full: a name that says "setup" does not tell what the action does.
actions:
  actions/checkout: {quiet: true}
  actions/cache: {role: cache}
  actions/cache/restore: {role: cache}
  actions/cache/save: {role: cache}
  hendrikmuhs/ccache-action: {role: cache}
  ggml-org/ccache-action: {role: cache}
  mozilla-actions/sccache-action: {role: cache}
  swatinem/rust-cache: {role: cache}
  actions/upload-artifact: {role: upload}
  actions/download-artifact: {role: download, quiet: true}
  dorny/test-reporter: {role: upload}
  mikepenz/action-junit-report: {role: upload, unless: [require_tests, require_passed_tests]}
  codecov/test-results-action: {role: upload, reads: &codecov "**/{codecov,.codecov}.{yml,yaml}"}
  codecov/codecov-action: {role: coverage, reads: *codecov}
  coverallsapp/github-action: {role: coverage, reads: "**/.coveralls.yml"}

  actions/setup-python:
    quiet: true
    reads: "{.python-version,.tool-versions}"
    unless: pip-install
  astral-sh/setup-uv: {reads: &python "{.python-version*,.tool-versions,uv.toml,pyproject.toml}"}
  pdm-project/setup-pdm: {reads: *python}
  # These install an environment, which may list files of requirements and the project itself.
  prefix-dev/setup-pixi:
    reads: &environment
      - "**/{*.toml,*.lock,*.txt,*.in,.condarc,.mambarc,environment.yml,environment.yaml}"
      - "{README,LICENSE,LICENCE}*"
    unless: activate-environment
  conda-incubator/setup-miniconda: {reads: *environment}
  mamba-org/setup-micromamba: {reads: *environment}

  actions/setup-node: {reads: &node "{package.json,*lock*,.nvmrc,.node-version,.tool-versions,.npmrc,.yarnrc*,.yarn/**}"}
  pnpm/action-setup: {reads: *node, unless: run_install}
  oven-sh/setup-bun: {reads: "{package.json,bunfig.toml,.bun-version,.tool-versions}"}
  denoland/setup-deno: {reads: "{.dvmrc,.tool-versions}"}
  actions/setup-go: {reads: "{go.mod,go.sum,go.work,.go-version,.tool-versions}"}
  actions/setup-java: {reads: "{.java-version,.sdkmanrc,.tool-versions}"}
  actions/setup-dotnet: {reads: "{global.json,*.config,*.Config}"}
  ruby/setup-ruby: {reads: "{.ruby-version,.tool-versions,mise.toml,Gemfile*,gems.*}", unless: bundler-cache}
  dtolnay/rust-toolchain: {reads: &rust "{rust-toolchain,rust-toolchain.toml,.cargo/**}"}
  actions-rust-lang/setup-rust-toolchain: {reads: *rust}
  bazelbuild/setup-bazelisk: {reads: &bazel "{.bazel*,*.bazel,WORKSPACE*}"}
  bazel-contrib/setup-bazel: {reads: *bazel}

  arduino/setup-protoc: {}
  egor-tensin/setup-clang: {}
  egor-tensin/setup-gcc: {}
  extractions/setup-just: {}
  fortran-lang/setup-fortran: {}
  ilammy/msvc-dev-cmd: {}
  jimver/cuda-toolkit: {}
  jwlawson/actions-setup-cmake: {}
  kylemayes/install-llvm-action: {}
  lukka/get-cmake: {}
  mpi4py/setup-mpi: {}
  seanmiddleditch/gha-setup-ninja: {}
  aws-actions/configure-aws-credentials: {}
  docker/login-action: {}
  docker/setup-buildx-action: {}
  docker/setup-qemu-action: {}
  google-github-actions/auth: {}
  google-github-actions/setup-gcloud: {}
  step-security/harden-runner: {}

  # One that you list under setup_only may keep its settings anywhere at the root.
  "*":
    role: unknown
    reads: "{*,.config/**}"
    except: "*.{md,rst,adoc,txt,py,sh,c,cc,cpp,h,hpp,cu,cuh}"

# To call or subclass these at import changes nothing but the name that gets the result. A module
# stands for all that is in it, and importing it changes nothing either.
pure: [
  abc, array, ast, base64, binascii, bisect, collections, contextlib, contextvars.ContextVar, copy,
  dataclasses, datetime, decimal.Decimal, enum, fractions, functools, glob, hashlib, heapq, html,
  inspect, io, itertools, json, keyword, math, numbers, operator, pathlib.Path, pathlib.PurePath,
  platform, re, string, struct, sysconfig, textwrap, types, typing, typing_extensions, unicodedata,
  urllib.parse, uuid, weakref,
  codecs.lookup, gettext.gettext, gettext.ngettext, importlib.util.find_spec, logging.getLogger,
  os.cpu_count, os.environ.get, os.fspath, os.getcwd, os.getenv, os.path, random.Random,
  shutil.which, sys._is_gil_enabled, sys.getfilesystemencoding, sys.getrecursionlimit, sys.intern,
  sys.platform, threading.Event, threading.Lock, threading.RLock,
  threading.local, warnings.warn,
  attr, attrs, msgspec, packaging, pydantic, hypothesis.given, hypothesis.example, hypothesis.strategies,
  unittest.IsolatedAsyncioTestCase, unittest.TestCase, unittest.expectedFailure, unittest.skip,
  unittest.skipIf, unittest.skipUnless, unittest.mock.MagicMock, unittest.mock.Mock,
  pytest.approx, pytest.fixture, pytest.importorskip, pytest.mark, pytest.param, pytest.raises,
  pytest.warns,
  numpy.arange, numpy.array, numpy.dtype, numpy.eye, numpy.finfo, numpy.iinfo, numpy.linspace,
  numpy.ones, numpy.zeros,
  torch.amp.custom_bwd, torch.amp.custom_fwd, torch.autograd.Function, torch.cuda.is_available,
  torch.device, torch.finfo, torch.iinfo, torch.inference_mode, torch.nn, torch.no_grad,
  triton.Config, triton.autotune, triton.cdiv, triton.heuristics, triton.jit, triton.language,
  triton.next_power_of_2]
