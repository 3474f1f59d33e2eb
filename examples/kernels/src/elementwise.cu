#include "buffer.cuh"
#include "math.cuh"

namespace ops {

struct Relu {
  __device__ float operator()(float x) const { return x > 0.0f ? x : 0.0f; }
};

struct Sigmoid {
  __device__ float operator()(float x) const { return 1.0f / (1.0f + exponential(-x)); }
};

template <class Function>
__global__ void map_kernel(float* values, int size) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) values[i] = Function()(values[i]);
}

__global__ void scale_kernel(float* values, int size, float factor) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) values[i] = values[i] * factor;
}

static int blocks_for(int size) { return (size + kThreads - 1) / kThreads; }

template <class Function>
Vector map(const Vector& values) {
  const Buffer buffer(values);
  map_kernel<Function><<<blocks_for(buffer.size), kThreads>>>(buffer.data, buffer.size);
  return buffer.read();
}

Vector relu(const Vector& values) { return map<Relu>(values); }

Vector sigmoid(const Vector& values) { return map<Sigmoid>(values); }

Vector scale(const Vector& values, float factor) {
  const Buffer buffer(values);
  scale_kernel<<<blocks_for(buffer.size), kThreads>>>(buffer.data, buffer.size, factor);
  return buffer.read();
}

}  // namespace ops
