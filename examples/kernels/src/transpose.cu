#include "buffer.cuh"

namespace ops {
namespace {

constexpr int kTile = 8;

__global__ void transpose_kernel(const float* in, float* out, int rows, int columns) {
  const int row = blockIdx.y * kTile + threadIdx.y;
  const int column = blockIdx.x * kTile + threadIdx.x;
  if (row < rows && column < columns) out[column * rows + row] = in[row * columns + column];
}

}  // namespace

Vector transpose(const Vector& values, int rows, int columns) {
  const Buffer in(values);
  const Buffer out(values);
  const dim3 grid((columns + kTile - 1) / kTile, (rows + kTile - 1) / kTile);
  transpose_kernel<<<grid, dim3(kTile, kTile)>>>(in.data, out.data, rows, columns);
  return out.read();
}

}  // namespace ops
