// The frames of `wavelift serve`, as in docs/serve.md.
// SPDX-License-Identifier: MIT
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "transport.hpp"

namespace wavelift {

inline constexpr std::uint32_t protocol_version = 1;

enum class FrameType : std::uint32_t {
  hello = 1,
  compile,
  result,
  error,
  read_memory,
  read_bank,
  data,
  start,
  outcome,
  questions,
  cancel,
  priority,
  load,
  loaded,
  used,
  derive
};

namespace detail {

template <class Plain>
std::string_view bytes_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <class Plain = std::uint32_t>
Plain plain_at(std::string_view bytes, std::size_t offset = 0) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(Plain))
    throw ConnectionError("a frame from wavelift is cut short");
  Plain value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

inline void append_word(std::string& bytes, std::size_t word) {
  if (word > UINT32_MAX) throw std::length_error("a request is too large");
  bytes += bytes_of(static_cast<std::uint32_t>(word));
}

inline void append_field(std::string& bytes, std::string_view field) {
  append_word(bytes, field.size());
  bytes += field;
}

// `more` holds further fields, each with its length.
inline void append_frame(std::string& bytes, FrameType type, std::uint32_t id,
                         std::initializer_list<std::string_view> fields, std::string_view more = {}) {
  std::size_t size = 8 + more.size();
  for (std::string_view field : fields) size += 4 + field.size();
  for (std::size_t word : {size, static_cast<std::size_t>(type), std::size_t{id}}) append_word(bytes, word);
  for (std::string_view field : fields) append_field(bytes, field);
  bytes += more;
}

// It points into the bytes, which start with the frame's length.
struct Frame {
  FrameType type;
  std::uint32_t id;
  std::vector<std::string_view> fields;

  explicit Frame(std::string_view bytes) : type(plain_at<FrameType>(bytes, 4)), id(plain_at(bytes, 8)) {
    for (std::size_t at = 12; at < bytes.size(); at += 4 + fields.back().size()) {
      const std::size_t size = plain_at(bytes, at);
      fields.push_back(bytes.substr(at + 4, size));
    }
  }

  std::string_view field(std::size_t index) const {
    if (index >= fields.size()) throw ConnectionError("a frame from wavelift lacks a field");
    return fields[index];
  }
};

}  // namespace detail
}  // namespace wavelift
