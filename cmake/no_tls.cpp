// libgit2 parses every CA certificate as it starts, which took a tenth of `generate`. whittle
// fetches and pushes with the user's git, so the packages link these in place of that start-up.
extern "C" int __wrap_git_mbedtls_stream_global_init() { return 0; }
extern "C" int __wrap_git_openssl_stream_global_init() { return 0; }
