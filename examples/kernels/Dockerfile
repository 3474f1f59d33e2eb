ARG BASE=nvidia/cuda:13.0.0-devel-ubuntu24.04
FROM ${BASE}
ARG FLAGS=-DCMAKE_CUDA_ARCHITECTURES=90
RUN apt-get update && apt-get install -y --no-install-recommends cmake ninja-build python3
WORKDIR /kernels
COPY CMakeLists.txt ./
COPY tools tools
COPY include include
COPY src src
COPY tests tests
RUN cmake -B build -G Ninja ${FLAGS} && ninja -C build
