#pragma once

#include <cuda_runtime.h>

#include <stdexcept>

#include "ops.h"

namespace ops {

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

// A copy of a vector on the GPU.
class Buffer {
 public:
  explicit Buffer(const Vector& values) : size(static_cast<int>(values.size())) {
    check(cudaMalloc(&data, size * sizeof(float)));
    check(cudaMemcpy(data, values.data(), size * sizeof(float), cudaMemcpyHostToDevice));
  }
  ~Buffer() { static_cast<void>(cudaFree(data)); }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  Vector read() const {
    check(cudaGetLastError());
    Vector values(size);
    check(cudaMemcpy(values.data(), data, size * sizeof(float), cudaMemcpyDeviceToHost));
    return values;
  }

  int size;
  float* data = nullptr;
};

}  // namespace ops
