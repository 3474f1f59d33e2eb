#include "library/hooks/gpu.h"

#include <string.h>

#include "format.h"
#include "library/base/table.h"
#include "library/base/text.h"
#include "library/log/log.h"
#include "library/log/scopes.h"
#include "library/patch/symbols.h"
#include "library/patch/wrappers.h"
#include "log_layout.h"

struct Kernel {
  uintptr_t handle;
  const char* name;
  uintptr_t epoch;  // in which its launch was logged
};
struct Launch {
  uintptr_t handle;
  uint64_t record;  // its hash
};

static struct Table g_kernels = {NULL, sizeof(struct Kernel), 1 << 20};
static struct Table g_launches = {NULL, sizeof(struct Launch), 1 << 18};
static uintptr_t g_epoch = 1;  // handles are reused once a module is unloaded

static bool is_cuda(const struct Site* site) { return site->hook->name[0] == 'c'; }

static const char* ask_driver(const struct Site* site, uintptr_t handle) {
  // A handle is a CUfunction or a CUkernel. Both calls need CUDA 12.3.
  static const char* const kQueries[] = {"cuFuncGetName", "cuKernelGetName"};
  for (size_t i = 0; is_cuda(site) && i < 2; ++i) {
    int (*query)(const char**, uintptr_t) =
        (int (*)(const char**, uintptr_t))find_symbol(site->owner, kQueries[i]);
    const char* name = NULL;
    if (query != NULL && query(&name, handle) == 0 && name != NULL) return name;
  }
  return NULL;
}

static void launched(const struct Site* site, uintptr_t handle) {
  const uintptr_t epoch = __atomic_load_n(&g_epoch, __ATOMIC_RELAXED);
  struct Kernel* kernel = table_row(&g_kernels, handle, true);
  struct Launch* launch = g_log->per_test != 0 ? table_row(&g_launches, handle, true) : NULL;
  if (handle == 0) return;
  if (kernel != NULL && __atomic_load_n(&kernel->epoch, __ATOMIC_ACQUIRE) == epoch &&
      (g_log->per_test == 0 || launch != NULL)) {
    if (launch != NULL && launch->record != 0) use_record(launch->record, false);
    return;
  }
  const char* name = ask_driver(site, handle);
  if (name == NULL && kernel != NULL) name = __atomic_load_n(&kernel->name, __ATOMIC_ACQUIRE);
  if (name != NULL) {
    const char kind = is_cuda(site) ? kRecordCudaKernel : kRecordRocmKernel;
    log_record(kind, NULL, name);
    if (launch != NULL) launch->record = log_hash(kind, NULL, name);
  } else {
    log_record(kRecordProblem, NULL, "a kernel was launched whose name is not known");
  }
  if (kernel != NULL) __atomic_store_n(&kernel->epoch, epoch, __ATOMIC_RELEASE);
}

static uintptr_t word_at(Word address, size_t offset) {
  uintptr_t value = 0;
  if (address != 0) memcpy(&value, (const char*)address + offset, sizeof value);
  return value;
}

static void name_handle(uintptr_t handle, const char* name) {
  struct Kernel* kernel = table_row(&g_kernels, handle, true);
  if (kernel == NULL || (name != NULL && kernel->name != NULL && strcmp(kernel->name, name) == 0))
    return;
  __atomic_store_n(&kernel->name, name != NULL ? keep_string(name) : NULL, __ATOMIC_RELEASE);
  __atomic_store_n(&kernel->epoch, 0, __ATOMIC_RELAXED);
}

// In each handler, the hook's `a` is the argument that says which kernel.
static Word on_launch(const struct Site* site, Word* a) {
  launched(site, a[site->hook->a]);
  return call_real(site, a);
}

static Word on_launch_list(const struct Site* site, Word* a) {
  enum { kEntrySize = 56 };  // the same in CUDA_LAUNCH_PARAMS and both of HIP's forms
  for (int i = 0; i < (int)a[1]; ++i) launched(site, word_at(a[0], (size_t)i * kEntrySize));
  return call_real(site, a);
}

static void note_kernel_node(const struct Site* site, Word parameters) {
  enum { kHipFunction = 24, kCudaKernel = 56 };
  if (g_log->per_test != 0) log_record(kRecordGraph, kWordMade, kWordGraph);
  const uintptr_t function = word_at(parameters, is_cuda(site) ? 0 : kHipFunction);
  launched(site, function != 0 || !is_cuda(site) ? function : word_at(parameters, kCudaKernel));
}

static Word on_kernel_node(const struct Site* site, Word* a) {
  const Word result = call_real(site, a);
  if ((int)result == 0) note_kernel_node(site, a[site->hook->a]);
  return result;
}

static Word on_any_node(const struct Site* site, Word* a) {
  enum { kKernelType = 0, kUnion = 16 };
  const Word result = call_real(site, a);
  if ((int)result == 0 && (uint32_t)word_at(a[site->hook->a], 0) == kKernelType)
    note_kernel_node(site, a[site->hook->a] + kUnion);
  return result;
}

// (&handle, module, name)
static Word on_get_function(const struct Site* site, Word* a) {
  const Word result = call_real(site, a);
  if ((int)result == 0) name_handle(word_at(a[0], 0), (const char*)a[2]);
  return result;
}

// (&handle, other handle)
static Word on_alias(const struct Site* site, Word* a) {
  const Word result = call_real(site, a);
  const struct Kernel* other = table_row(&g_kernels, a[1], false);
  if ((int)result == 0) name_handle(word_at(a[0], 0), other != NULL ? other->name : NULL);
  return result;
}

static Word on_register(const struct Site* site, Word* a) {
  name_handle(a[1], (const char*)(a[3] != 0 ? a[3] : a[2]));
  return call_real(site, a);
}

static Word on_unload(const struct Site* site, Word* a) {
  const Word result = call_real(site, a);
  __atomic_add_fetch(&g_epoch, 1, __ATOMIC_RELAXED);
  return result;
}

// A test that replays a graph reaches what any test captured.
static Word on_graph(const struct Site* site, Word* a) {
  log_record(kRecordGraph, site->hook->a != 0 ? kWordReplayed : kWordMade, kWordGraph);
  return call_real(site, a);
}

static Word on_unknown(const struct Site* site, Word* a) {
  log_record(kRecordProblem, NULL, "a kernel was launched by a route that whittle does not know");
  return call_real(site, a);
}

// (name, &function, version, ...)
static Word on_lookup(const struct Site* site, Word* a) {
  const Word result = call_real(site, a);
  void** function = (void**)a[1];
  if ((int)result != 0 || a[0] == 0 || function == NULL || *function == NULL) return result;
  const char* name = (const char*)a[0];
  if (strcmp(name, "cuGraphAddNode") == 0 && (int)a[2] >= 12030) name = "cuGraphAddNode_v2";
  void* other = gpu_hook(name, *function, site->owner);
  if (other != NULL) *function = other;
  return result;
}

// clang-format off
static const struct Hook kHooks[] = {
  {"cuLaunchKernel", on_launch, 0, 0}, {"cuLaunchKernelEx", on_launch, 1, 0},
  {"cuLaunchCooperativeKernel", on_launch, 0, 0}, {"cuLaunch", on_launch, 0, 0},
  {"cuLaunchGrid", on_launch, 0, 0}, {"cuLaunchGridAsync", on_launch, 0, 0},
  {"cuLaunchCooperativeKernelMultiDevice", on_launch_list, 0, 0},
  {"cuGraphAddKernelNode", on_kernel_node, 4, 0}, {"cuGraphAddKernelNode_v2", on_kernel_node, 4, 0},
  {"cuGraphKernelNodeSetParams", on_kernel_node, 1, 0},
  {"cuGraphKernelNodeSetParams_v2", on_kernel_node, 1, 0},
  {"cuGraphExecKernelNodeSetParams", on_kernel_node, 2, 0},
  {"cuGraphExecKernelNodeSetParams_v2", on_kernel_node, 2, 0},
  {"cuGraphAddNode", on_any_node, 4, 0}, {"cuGraphAddNode_v2", on_any_node, 5, 0},
  {"cuGraphNodeSetParams", on_any_node, 1, 0}, {"cuGraphExecNodeSetParams", on_any_node, 2, 0},
  {"cuModuleGetFunction", on_get_function, 0, 0}, {"cuLibraryGetKernel", on_get_function, 0, 0},
  {"cuKernelGetFunction", on_alias, 0, 0},
  {"cuModuleUnload", on_unload, 0, 0}, {"cuLibraryUnload", on_unload, 0, 0},
  {"cuCtxDestroy", on_unload, 0, 0}, {"cuCtxDestroy_v2", on_unload, 0, 0},
  {"cuDevicePrimaryCtxReset", on_unload, 0, 0}, {"cuDevicePrimaryCtxReset_v2", on_unload, 0, 0},
  {"cuDevicePrimaryCtxRelease", on_unload, 0, 0}, {"cuDevicePrimaryCtxRelease_v2", on_unload, 0, 0},
  {"cuGetProcAddress", on_lookup, 0, 0}, {"cuGetProcAddress_v2", on_lookup, 0, 0},

  {"hipLaunchKernel", on_launch, 0, 0}, {"hipExtLaunchKernel", on_launch, 0, 0},
  {"hipLaunchByPtr", on_launch, 0, 0}, {"hipLaunchCooperativeKernel", on_launch, 0, 0},
  {"hipModuleLaunchKernel", on_launch, 0, 0}, {"hipExtModuleLaunchKernel", on_launch, 0, 0},
  {"hipHccModuleLaunchKernel", on_launch, 0, 0}, {"hipModuleLaunchCooperativeKernel", on_launch, 0, 0},
  {"hipLaunchKernelExC", on_launch, 1, 0}, {"hipDrvLaunchKernelEx", on_launch, 1, 0},
  {"hipLaunchCooperativeKernelMultiDevice", on_launch_list, 0, 0},
  {"hipExtLaunchMultiKernelMultiDevice", on_launch_list, 0, 0},
  {"hipModuleLaunchCooperativeKernelMultiDevice", on_launch_list, 0, 0},
  {"hipGraphAddKernelNode", on_kernel_node, 4, 0}, {"hipGraphKernelNodeSetParams", on_kernel_node, 1, 0},
  {"hipGraphExecKernelNodeSetParams", on_kernel_node, 2, 0}, {"hipGraphAddNode", on_any_node, 4, 0},
  {"hipGraphNodeSetParams", on_any_node, 1, 0}, {"hipGraphExecNodeSetParams", on_any_node, 2, 0},
  {"__hipRegisterFunction", on_register, 0, 0}, {"hipModuleGetFunction", on_get_function, 0, 0},
  {"hipLibraryGetKernel", on_get_function, 0, 0}, {"hipGetFuncBySymbol", on_alias, 0, 0},
  {"hipKernelGetFunction", on_alias, 0, 0}, {"hipModuleEnumerateFunctions", on_unknown, 0, 0},
  {"hipLibraryEnumerateKernels", on_unknown, 0, 0},
  {"hipModuleUnload", on_unload, 0, 0}, {"hipLibraryUnload", on_unload, 0, 0},
  {"__hipUnregisterFatBinary", on_unload, 0, 0},
  {"hipGetProcAddress", on_lookup, 0, 0}, {"hipGetDriverEntryPoint", on_lookup, 0, 0},
  {NULL, NULL, 0, 0}};
// clang-format on

void* gpu_hook(const char* name, void* real, struct link_map* object) {
  static const struct Hook kUnknown = {"?", on_unknown, 0, 0};
  static const struct Hook kCapture = {"?", on_graph, 0, 0};
  static const struct Hook kReplay = {"?", on_graph, 1, 0};
  // Two of HIP's functions have C++ names, and the per-thread-stream forms differ only by a suffix.
  const bool mangled = strncmp(name, "_Z24hip", 7) == 0;
  char plain[96] = "";
  if (mangled) {
    strncat(plain, name + 4, 24);
  } else if (!append(plain, sizeof plain, name)) {
    return NULL;
  }
  char* suffix = strrchr(plain, '_');
  if (suffix != NULL && (strcmp(suffix, "_ptsz") == 0 || strcmp(suffix, "_spt") == 0))
    *suffix = '\0';
  const struct Hook* hook = find_hook(kHooks, plain);
  const bool ours = strncmp(plain, "cu", 2) == 0 || strncmp(plain, "hip", 3) == 0;
  const bool launches = strstr(plain, "Launch") != NULL && strstr(plain, "GraphLaunch") == NULL &&
                        strstr(plain, "HostFunc") == NULL;
  const bool adds_node = strstr(plain, "AddKernelNode") != NULL ||
                         strstr(plain, "GraphAddNode") != NULL ||
                         strstr(plain, "KernelNodeSetParams") != NULL;
  if (hook == NULL && ours && (launches || adds_node)) hook = &kUnknown;
  if (hook == NULL && ours && g_log->per_test != 0) {
    if (strstr(plain, "BeginCapture") != NULL || strstr(plain, "EndCapture") != NULL)
      hook = &kCapture;
    if (ends_with(plain, "GraphLaunch")) hook = &kReplay;
  }
  return hook != NULL ? wrap(hook, real, object) : NULL;
}
