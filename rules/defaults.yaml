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

# The recorder cannot follow these, and they read nothing of a repository for a job.
harmless: [ldconfig, ldconfig.real, nvidia-modprobe, ld-linux.so.2, ld-linux-x32.so.2, git-lfs]

# These plugins run none of a project's code, so a recording of the command is one of the job.
# docker and docker-compose run the command, and the recorder with it.
setup_only:
  - "{docker,docker-compose,docker-login,ecr,artifacts,cache,sparse-checkout}"
  - "{secrets,cluster-secrets,vault-secrets,aws-ssm,aws-assume-role-with-web-identity}"
  - "{gcp-workload-identity-federation,test-collector}"
  - "{whittle,**/whittle}"
  # GitHub's actions. A name that ends in @ matches no plugin.
  - "actions/{checkout,cache,cache/*,upload-artifact,download-artifact}@"
  - "*/{setup-*,*-setup,gha-setup-*,actions-setup-*,ccache-action,rust-cache,rust-toolchain}@"
  - "{docker/login-action,ilammy/msvc-dev-cmd,aws-actions/configure-aws-credentials,google-github-actions/auth}@"
  - "{jimver/cuda-toolkit,lukka/get-cmake,kylemayes/install-llvm-action,step-security/harden-runner}@"
  - "{codecov/*,coverallsapp/github-action,dorny/test-reporter,mikepenz/action-junit-report}@"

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
  attr, attrs, packaging, hypothesis.given, hypothesis.example, hypothesis.strategies,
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
