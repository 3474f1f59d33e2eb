# shellcheck shell=bash
# Sets up what the tests and the linters need. What Debian lacks goes in one folder that all checkouts
# share, where tests/support/tools.cpp looks for it too.

# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

tools=${WHITTLE_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/whittle-tools}
PATH=$tools/bin:$PATH

# usage: make_once NAME RECIPE COMMAND...
# Has the command fill $tools/NAME, unless it has finished there before with the same recipe.
make_once() (
  local folder=$tools/$1 recipe=$2
  mkdir -p "$tools/bin"
  exec 9> "$tools/lock"
  flock 9
  [[ -f $folder/recipe && $(< "$folder/recipe") == "$recipe" ]] && return
  echo "Installing in $folder: $recipe" >&2
  rm -rf "$folder"
  "${@:3}" >&2
  echo "$recipe" > "$folder/recipe"
)

create_environment() {
  if ! command -v micromamba > /dev/null; then
    echo "The tests need programs that Debian lacks, which micromamba takes from conda-forge." \
      "Put micromamba on the PATH, and run this again. It is one file, and needs no root:" \
      "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
    return 1
  fi
  # With -q it would fail in silence.
  micromamba create -y -p "$1" --override-channels -c conda-forge "${@:2}"
}

# usage: conda_environment NAME PACKAGE...
conda_environment() { make_once "$1" "${*:2}" create_environment "$tools/$1" "${@:2}"; }

# usage: expose PROGRAM FILE
# A link would not do, since nvcc looks for its parts beside the name that started it.
expose() {
  printf '#!/bin/sh\nexec %s "$@"\n' "${2@Q}" > "$tools/bin/.$1.$$"
  chmod +x "$tools/bin/.$1.$$"
  mv "$tools/bin/.$1.$$" "$tools/bin/$1"
}

# usage: conda_program PROGRAM [PACKAGE]...
# Only the program gets on the PATH, and not the git or the compiler that came with it.
conda_program() {
  (($# > 1)) || set -- "$1" "$1"
  conda_environment "$@"
  expose "$1" "$tools/$1/bin/$1"
}

# GitHub's packages import JSON in a way that Node refuses, so the scripts that use them are bundled.
bundle_actions() {
  cp -r tests/support/actions "$tools/actions"
  cd "$tools/actions" || return
  npm ci --ignore-scripts --no-audit --no-fund
  esbuild ./*.mjs --bundle --platform=node --format=esm --log-level=warning --outdir=bundled \
    --out-extension:.js=.mjs --alias:yaml=./node_modules/yaml/browser/index.js
}

provide_test_tools() {
  install_packages "${test_libraries[@]}" time make python3 curl jq util-linux strace valgrind zsh \
    fish iproute2 esbuild dpkg-dev file hipcc clang-19 lld-19 clang-tools-19 llvm-19 libclang-rt-19-dev
  command -v node > /dev/null || install_packages nodejs
  command -v npm > /dev/null || install_packages npm
  if ! unshare -rmn true; then
    echo "The tests need user namespaces, to keep servers off the network and to fill a disk." \
      "A container needs --privileged, and Ubuntu needs" \
      "\`sysctl kernel.apparmor_restrict_unprivileged_userns=0\`." >&2
    return 1
  fi

  local python=(pytest-xdist pytest-cov coverage pip setuptools)
  conda_environment python python=3.12 "${python[@]}" pytest
  conda_environment pytest7 python=3.12 "${python[@]}" pytest=7
  conda_environment pytest8 python=3.12 "${python[@]}" pytest=8
  conda_environment python3.10 python=3.10 "${python[@]}" pytest
  conda_environment python3.11 python=3.11 "${python[@]}" pytest
  conda_environment compilers python=3.12 pytest pytorch-cpu jax 'jaxlib=*=cpu*' numba
  conda_program act
  conda_program actionlint
  conda_program check-jsonschema
  conda_environment glibc sysroot_linux-64=2.28
  # Debian's is too old to have the cache of headers that the recorder must get past.
  conda_program sccache
  conda_program gitea gitea=1.25
  if [[ -x /usr/local/cuda/bin/nvcc ]]; then
    expose nvcc /usr/local/cuda/bin/nvcc
  else
    conda_program nvcc cuda-nvcc cuda-cudart-dev cuda-cudart-static
  fi
  make_once actions "npm's packages for $(cat tests/support/actions/* | cksum)" bundle_actions
  touch "$tools/ready"
}

provide_linters() {
  install_packages clang-format clang-tidy shellcheck
  conda_program ruff
  conda_program mypy
  conda_program deno
}
