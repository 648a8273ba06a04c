#include "exporter/http/gzip.h"

#include <libdeflate.h>

#include <memory>
#include <new>

namespace stepscope::http {

std::string CompressGzip(std::string_view bytes) {
  constexpr int kFastestLevel = 1;
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(kFastestLevel), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  // Uninitialized, so that only the pages written (about a tenth) take memory.
  const size_t capacity = libdeflate_gzip_compress_bound(compressor.get(), bytes.size());
  const auto compressed = std::make_unique_for_overwrite<char[]>(capacity);
  return {compressed.get(), libdeflate_gzip_compress(compressor.get(), bytes.data(), bytes.size(),
                                                     compressed.get(), capacity)};
}

}  // namespace stepscope::http
