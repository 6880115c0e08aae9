// The two ends of a running server.
// SPDX-License-Identifier: MIT
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string_view>

namespace wavelift {

// The server could not be started, has gone, or broke the protocol. A shader's failure is a Result instead.
struct ConnectionError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Every call throws ConnectionError once the server has gone.
class Transport {
public:
  virtual ~Transport() = default;

  // Each moves all of its bytes.
  virtual void write(const char* bytes, std::size_t size) = 0;
  virtual void read(char* bytes, std::size_t size) = 0;

  // Writes what it can, and takes that off `out`. Reads what has come, up to `room` bytes, and gives their number.
  // Where it can do neither it waits, for up to `timeout_ms`, or without end if that is negative.
  // One that has only the two calls above can be waited on, but polling it finds nothing: it reads the `needed` bytes.
  virtual std::size_t exchange(std::string_view& out, char* in, std::size_t room, std::size_t needed, int timeout_ms) {
    if (!out.empty()) write(out.data(), out.size());
    out = {};
    const std::size_t count = timeout_ms >= 0 ? 0 : needed < room ? needed : room;
    if (count > 0) read(in, count);
    return count;
  }
};

namespace detail {

// For a transport that has `exchange`.
class Polled : public Transport {
public:
  void write(const char* bytes, std::size_t size) final {
    for (std::string_view out(bytes, size); !out.empty();) exchange(out, nullptr, 0, 0, -1);
  }

  void read(char* bytes, std::size_t size) final {
    std::string_view nothing;
    for (std::size_t done = 0; done < size;) done += exchange(nothing, bytes + done, size - done, 0, -1);
  }
};

// How long a server gets to end by itself. Its cache is whole at every moment.
inline constexpr int grace_ms = 250;

}  // namespace detail
}  // namespace wavelift
