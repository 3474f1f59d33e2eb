// Launches one kernel by each route. With an argument, prints the microseconds of an empty launch.
#include <algorithm>
#include <chrono>
#include <cstdio>

__global__ void empty() {}
__global__ void cooperative() {}
__global__ void extended() {}
__global__ void captured() {}
__global__ void added_node() {}
__global__ void generic_node() {}
__global__ void replaced_node() {}

static double microseconds_per_launch() {
  constexpr int kLaunches = 30000;
  double best = 1e9;
  for (int round = 0; round < 7; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kLaunches; ++i) empty<<<1, 1>>>();
    cudaDeviceSynchronize();
    const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
    best = std::min(best, took.count() / kLaunches);
  }
  return best;
}

int main(int argc, char**) {
  if (argc > 1) return std::printf("%f\n", microseconds_per_launch()) < 0;
  cudaStream_t stream;
  cudaStreamCreate(&stream);
  empty<<<1, 1>>>();
  cudaLaunchCooperativeKernel(reinterpret_cast<void*>(cooperative), 1, 1, nullptr);
  cudaLaunchConfig_t config{};
  config.gridDim = config.blockDim = 1;
  cudaLaunchKernelEx(&config, extended);

  cudaGraph_t graph;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  captured<<<1, 1, 0, stream>>>();
  cudaStreamEndCapture(stream, &graph);
  cudaKernelNodeParams kernel{};
  kernel.func = reinterpret_cast<void*>(added_node);
  kernel.gridDim = kernel.blockDim = 1;
  cudaGraphNode_t node;
  cudaGraphAddKernelNode(&node, graph, nullptr, 0, &kernel);
  cudaGraphNodeParams any{cudaGraphNodeTypeKernel};
  any.kernel.func = reinterpret_cast<void*>(generic_node);
  any.kernel.gridDim = any.kernel.blockDim = 1;
  cudaGraphNode_t other;
#if CUDART_VERSION >= 13000
  cudaGraphAddNode(&other, graph, nullptr, nullptr, 0, &any);
#else
  cudaGraphAddNode(&other, graph, nullptr, 0, &any);
#endif
  cudaGraphExec_t executable;
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, stream);
  kernel.func = reinterpret_cast<void*>(replaced_node);
  cudaGraphExecKernelNodeSetParams(executable, node, &kernel);
  cudaGraphLaunch(executable, stream);
  return cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess;
}
