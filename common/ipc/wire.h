// Helpers for decoding untrusted protobuf.
#pragma once

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

namespace stepscope::ipc::wire {

// Case labels for `pbf_reader::tag_and_type()`. A field of the wrong type then matches none of
// them and is skipped, where reading it by tag alone would be undefined.
constexpr uint32_t Varint(uint32_t tag) {
  return protozero::tag_and_type(tag, protozero::pbf_wire_type::varint);
}
constexpr uint32_t Double(uint32_t tag) {
  return protozero::tag_and_type(tag, protozero::pbf_wire_type::fixed64);
}
constexpr uint32_t Bytes(uint32_t tag) {
  return protozero::tag_and_type(tag, protozero::pbf_wire_type::length_delimited);
}

}  // namespace stepscope::ipc::wire
