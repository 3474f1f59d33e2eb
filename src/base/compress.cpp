#include "base/compress.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "base/text.h"

namespace whittle {
namespace {

constexpr size_t kChunk = size_t{1} << 16U;

// Output grows as it arrives, so a size that lies allocates nothing.
void grow(std::string& out, size_t limit) {
  if (out.size() > limit) throw Error(over_limit_message("its unpacked size", limit));
  out.resize(std::min(limit + 1, std::max(kChunk, out.size() * 2)));
}

ZSTD_DCtx* fresh_context() {
  thread_local const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                                ZSTD_freeDCtx);
  ZSTD_DCtx_reset(context.get(), ZSTD_reset_session_only);
  return context.get();
}

void feed(z_stream& stream, std::string_view in) {
  if (in.size() > UINT32_MAX) throw Error("is over 4 GiB");
  stream.next_in = reinterpret_cast<const Bytef*>(in.data());
  stream.avail_in = static_cast<uInt>(in.size());
}

void drain_into(z_stream& stream, std::string& out) {
  stream.next_out = reinterpret_cast<Bytef*>(out.data() + stream.total_out);
  stream.avail_out = static_cast<uInt>(std::min<size_t>(out.size() - stream.total_out, UINT32_MAX));
}

}  // namespace

uint32_t checksum(std::string_view bytes) {
  return static_cast<uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

std::string gzip(std::string_view plain) {
  z_stream stream{};
  deflateInit2(&stream, 4, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  const std::unique_ptr<z_stream, int (*)(z_streamp)> end(&stream, deflateEnd);
  std::string out(deflateBound(&stream, plain.size()), '\0');
  feed(stream, plain);
  drain_into(stream, out);
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END) throw Error("cannot compress");
  out.resize(stream.total_out);
  return out;
}

std::string gunzip(std::string_view packed, size_t limit) {
  z_stream stream{};
  inflateInit2(&stream, MAX_WBITS + 32);
  const std::unique_ptr<z_stream, int (*)(z_streamp)> end(&stream, inflateEnd);
  feed(stream, packed);
  std::string out;
  for (int status = Z_OK; status != Z_STREAM_END;) {
    if (stream.total_out == out.size()) grow(out, limit);
    drain_into(stream, out);
    status = inflate(&stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) throw Error("the gzip data is damaged");
  }
  out.resize(stream.total_out);
  return out;
}

std::string zstd(std::string_view plain) {
  std::string out(ZSTD_compressBound(plain.size()), '\0');
  thread_local const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(),
                                                                                ZSTD_freeCCtx);
  const size_t size = ZSTD_compressCCtx(context.get(), out.data(), out.size(), plain.data(),
                                        plain.size(), ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(size) != 0) throw Error("cannot compress");
  out.resize(size);
  return out;
}

bool unzstd_until(std::string_view packed, size_t limit,
                  const std::function<bool(std::string_view)>& enough) {
  ZSTD_DCtx* context = fresh_context();
  ZSTD_inBuffer in{packed.data(), packed.size(), 0};
  for (std::string out; out.size() < limit;) {
    const size_t written = out.size();
    out.resize(written + std::max(2 * kChunk, written));
    ZSTD_outBuffer to{out.data(), out.size(), written};
    if (ZSTD_isError(ZSTD_decompressStream(context, &to, &in)) != 0 || to.pos < to.size)
      return false;
    if (enough(out)) return true;
  }
  return false;
}

std::string unzstd(std::string_view packed, size_t limit) {
  ZSTD_DCtx* context = fresh_context();
  // Room for the whole frame lets zstd decode in one pass, but only a modest claim is believed.
  constexpr unsigned long long kBelievable = 64ULL << 20U;
  const unsigned long long claimed = ZSTD_getFrameContentSize(packed.data(), packed.size());
  std::string out(claimed <= std::min<unsigned long long>(limit, kBelievable) ? claimed : 0, '\0');
  ZSTD_inBuffer in{packed.data(), packed.size(), 0};
  size_t written = 0;
  for (size_t more = 1; more != 0;) {
    if (written == out.size()) grow(out, limit);
    ZSTD_outBuffer to{out.data(), out.size(), written};
    more = ZSTD_decompressStream(context, &to, &in);
    const bool starved = more != 0 && in.pos == in.size && to.pos < to.size;
    if (ZSTD_isError(more) != 0 || starved) throw Error("the zstd data is damaged");
    written = to.pos;
  }
  out.resize(written);
  return out;
}

}  // namespace whittle
