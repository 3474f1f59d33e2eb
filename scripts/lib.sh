# shellcheck shell=bash
# Shared by the scripts in this folder. Sourcing it enters the repository's root.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

libraries=(
  libgit2-dev libyaml-dev nlohmann-json3-dev zlib1g-dev libfmt-dev libcli11-dev libzstd-dev
  libelf-dev liblz4-dev libcurl4-openssl-dev libtomlplusplus-dev libexpat1-dev
)
build_packages=(g++ cmake ninja-build pkg-config git "${libraries[@]}")
# shellcheck disable=SC2034
test_libraries=(catch2 libgtest-dev libgmock-dev libbenchmark-dev libyaml-cpp-dev)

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

# usage: build FOLDER [FLAG OF CMAKE]...
# Configures the folder, and builds $target or else everything.
build() {
  local folder=$1 generator=()
  shift
  [[ -f $folder/CMakeCache.txt ]] || generator=(-G Ninja)
  cmake -S . -B "$folder" "${generator[@]}" "$@" > /dev/null
  cmake --build "$folder" --parallel "$(nproc)" --target "${target:-all}" >&2
}

# Clang, whose sanitizers come with libFuzzer.
build_sanitized() {
  build "$@" -DCMAKE_C_COMPILER=clang-19 -DCMAKE_CXX_COMPILER=clang++-19 -DCMAKE_BUILD_TYPE=None \
    -DWHITTLE_TESTS=ON -DWHITTLE_SANITIZE=ON
}
