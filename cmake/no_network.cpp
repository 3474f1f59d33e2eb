// whittle fetches and pushes with the user's git, so the packages link these in place of the parts
// of libgit2 that only serve the network.
#include <cstdint>

// libgit2 parses every CA certificate as it starts, which took a tenth of `generate`.
extern "C" int __wrap_git_mbedtls_stream_global_init() { return 0; }
extern "C" int __wrap_git_openssl_stream_global_init() { return 0; }

// Kerberos comes only as shared libraries, which need a later glibc than the packages do.
#define UNAVAILABLE(name) \
  extern "C" uint32_t name() { return 16U << 16U; /* GSS_S_UNAVAILABLE */ }
UNAVAILABLE(gss_delete_sec_context)
UNAVAILABLE(gss_display_status)
UNAVAILABLE(gss_import_name)
UNAVAILABLE(gss_indicate_mechs)
UNAVAILABLE(gss_init_sec_context)
UNAVAILABLE(gss_release_buffer)
UNAVAILABLE(gss_release_name)
UNAVAILABLE(gss_release_oid_set)
extern "C" {
void* GSS_C_NT_HOSTBASED_SERVICE = nullptr;
}
