images:
  kernels: {dockerfile: Dockerfile, built_by: image}

targets:
  h100:
    backend: cuda
    agents: {queue: h100}
    env:
      BACKEND: cuda
      BASE: nvidia/cuda:13.0.0-devel-ubuntu24.04
      FLAGS: -DCMAKE_CUDA_ARCHITECTURES=90
      DEVICES: --gpus=all
  mi300:
    backend: rocm
    agents: {queue: mi300}
    env:
      BACKEND: rocm
      BASE: rocm/dev-ubuntu-24.04:6.3.3
      FLAGS: -DROCM=ON -DCMAKE_CXX_COMPILER=hipcc -DCMAKE_CXX_FLAGS=--offload-arch=gfx942
      DEVICES: --device=/dev/kfd --device=/dev/dri
