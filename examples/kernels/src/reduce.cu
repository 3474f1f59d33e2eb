#include "buffer.cuh"
#include "math.cuh"

namespace ops {

template <class Op>
__global__ void reduce_kernel(float* values, int size) {
  const float result = block_reduce(values, size, Op());
  if (threadIdx.x == 0) values[0] = result;
}

__global__ void softmax_kernel(float* values, int size) {
  const float largest = block_reduce(values, size, Max());
  for (int i = threadIdx.x; i < size; i += kThreads) values[i] = exponential(values[i] - largest);
  const float total = block_reduce(values, size, Add());
  for (int i = threadIdx.x; i < size; i += kThreads) values[i] = values[i] / total;
}

template <class Op>
float reduce(const Vector& values) {
  const Buffer buffer(values);
  reduce_kernel<Op><<<1, kThreads>>>(buffer.data, buffer.size);
  return buffer.read()[0];
}

float sum(const Vector& values) { return reduce<Add>(values); }

float maximum(const Vector& values) { return reduce<Max>(values); }

Vector softmax(const Vector& values) {
  const Buffer buffer(values);
  softmax_kernel<<<1, kThreads>>>(buffer.data, buffer.size);
  return buffer.read();
}

}  // namespace ops
