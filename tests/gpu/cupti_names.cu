// The reference: a CUPTI injection library that appends each kernel's name to $CUPTI_NAMES.
#include <cupti.h>

#include <cstdio>
#include <cstdlib>

static void CUPTIAPI give_buffer(uint8_t** buffer, size_t* size, size_t* most) {
  *size = 4 << 20;
  *buffer = static_cast<uint8_t*>(std::malloc(*size));
  *most = 0;
}

static void CUPTIAPI take_buffer(CUcontext, uint32_t, uint8_t* buffer, size_t, size_t used) {
  FILE* out = std::fopen(std::getenv("CUPTI_NAMES"), "a");
  for (CUpti_Activity* record = nullptr;
       cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS;) {
    std::fprintf(out, "%s\n", reinterpret_cast<CUpti_ActivityKernel9*>(record)->name);
    std::fflush(out);
  }
  std::fclose(out);
  std::free(buffer);
}

extern "C" int InitializeInjection() {
  cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
  cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  std::atexit([] { cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED); });
  return 1;
}
