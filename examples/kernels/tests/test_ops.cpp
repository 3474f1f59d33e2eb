// usage: test_ops OP
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <functional>
#include <map>
#include <numeric>
#include <string>

#include "ops.h"

namespace {

using ops::Vector;

constexpr int kRows = 20;
constexpr int kColumns = 15;

Vector each(Vector values, const std::function<float(float)>& function) {
  std::transform(values.begin(), values.end(), values.begin(), function);
  return values;
}

float total(const Vector& values) { return std::accumulate(values.begin(), values.end(), 0.0F); }

bool close(const Vector& got, const Vector& wanted) {
  return std::equal(got.begin(), got.end(), wanted.begin(), wanted.end(), [](float a, float b) {
    return std::fabs(a - b) <= 1e-5F + 1e-3F * std::fabs(b);
  });
}

bool test_softmax(const Vector& in) {
  const Vector powers = each(in, [](float x) { return std::exp(x); });
  return close(ops::softmax(in), each(powers, [sum = total(powers)](float x) { return x / sum; }));
}

bool test_transpose(const Vector& in) {
  Vector wanted(in.size());
  for (int i = 0; i < kRows * kColumns; ++i) wanted[i % kColumns * kRows + i / kColumns] = in[i];
  return close(ops::transpose(in, kRows, kColumns), wanted);
}

}  // namespace

int main(int argc, char** argv) {
  Vector in(kRows * kColumns);
  for (size_t i = 0; i < in.size(); ++i) in[i] = 3 * std::sin(static_cast<float>(i)) + 0.5F;
  const std::map<std::string, std::function<bool()>> tests{
      {"scale", [&] { return close(ops::scale(in, 3), each(in, [](float x) { return 3 * x; })); }},
      {"relu",
       [&] { return close(ops::relu(in), each(in, [](float x) { return std::max(x, 0.0F); })); }},
      {"sigmoid",
       [&] {
         return close(ops::sigmoid(in), each(in, [](float x) { return 1 / (1 + std::exp(-x)); }));
       }},
      {"sum", [&] { return close({ops::sum(in)}, {total(in)}); }},
      {"maximum",
       [&] { return close({ops::maximum(in)}, {*std::max_element(in.begin(), in.end())}); }},
      {"softmax", [&] { return test_softmax(in); }},
      {"transpose", [&] { return test_transpose(in); }}};
  const auto test = tests.find(argc == 2 ? argv[1] : "");
  if (test == tests.end()) {
    std::puts("usage: test_ops OP");
    return 2;
  }
  const bool passed = test->second();
  std::printf("%s: %s\n", argv[1], passed ? "passed" : "FAILED");
  return passed ? 0 : 1;
}
