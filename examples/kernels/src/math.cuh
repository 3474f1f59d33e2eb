#pragma once

#include <cuda_runtime.h>

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#include "fast_math.cuh"
#else
#define FAST_EXP(x) expf(x)
#endif

namespace ops {

constexpr int kThreads = 128;

__device__ inline float exponential(float x) { return FAST_EXP(x); }

struct Add {
  __device__ float start() const { return 0.0f; }
  __device__ float operator()(float a, float b) const { return a + b; }
};

struct Max {
  __device__ float start() const { return -3.0e38f; }
  __device__ float operator()(float a, float b) const { return a > b ? a : b; }
};

// Every thread of the block gets the result.
template <class Op>
__device__ float block_reduce(const float* values, int size, Op op) {
  __shared__ float partial[kThreads];
  float own = op.start();
  for (int i = threadIdx.x; i < size; i += kThreads) own = op(own, values[i]);
  __syncthreads();
  partial[threadIdx.x] = own;
  for (int width = kThreads / 2; width > 0; width /= 2) {
    __syncthreads();
    if (threadIdx.x < width)
      partial[threadIdx.x] = op(partial[threadIdx.x], partial[threadIdx.x + width]);
  }
  __syncthreads();
  return partial[0];
}

}  // namespace ops
