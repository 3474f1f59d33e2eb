#pragma once

#include <vector>

namespace ops {

using Vector = std::vector<float>;

Vector scale(const Vector& values, float factor);
Vector relu(const Vector& values);
Vector sigmoid(const Vector& values);
float sum(const Vector& values);
float maximum(const Vector& values);
Vector softmax(const Vector& values);
// `values` is a row-major matrix.
Vector transpose(const Vector& values, int rows, int columns);

}  // namespace ops
