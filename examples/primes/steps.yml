steps:
  - key: build
    command: cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release && ninja -C build
    whittle: {map: build}
  - key: test
    depends_on: build
    command: ctest --test-dir build
