# shellcheck shell=bash
# Shared by the scripts in this folder. Sourcing it enters the repository's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

build_packages=(
  g++ cmake ninja-build pkg-config git
  libgit2-dev libyaml-cpp-dev nlohmann-json3-dev zlib1g-dev libfmt-dev libcli11-dev libzstd-dev
  libelf-dev liblz4-dev libcurl4-openssl-dev
)

# Installs those of the build's packages, and of the given ones, that are missing.
install_packages() {
  if ! command -v dpkg-query > /dev/null; then
    echo "This is not Debian or Ubuntu; assuming that you have the equivalents of:" \
      "${build_packages[@]}" "$@" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "${build_packages[@]}" "$@"; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  ((${#missing[@]})) || return 0
  echo "Installing: ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Configures build/ with the given CMake flags, and builds it.
build() {
  local generator=()
  [[ -f build/CMakeCache.txt ]] || generator=(-G Ninja)
  cmake -S . -B build "${generator[@]}" "$@" > /dev/null
  cmake --build build --parallel "$(nproc)" >&2
}
