// A C++17 client for `wavelift serve`, in one header. The protocol is described in docs/serve.md.
// SPDX-License-Identifier: MIT
//
//   wavelift::Client client({"wavelift", "serve"});
//   wavelift::Result result = client.compile({code, R"({"state": {"isa": "rdna2"}})"});
//   if (result.ok()) create_shader_module(result.spirv());
//
// A Client is not thread-safe: use it from one thread at a time. It keeps any number of requests in flight.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#ifndef _WIN32
#include <cerrno>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
extern "C" char** environ;
#endif

namespace wavelift {

inline constexpr std::uint32_t protocol_version = 1;

enum class FrameType : std::uint32_t { hello = 1, compile, result, error, read_memory, read_bank, data };

// The server could not be started, has gone, or broke the protocol. A shader's failure is a Result instead.
struct ConnectionError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The two ends of a running server. Each call moves all of its bytes, or throws ConnectionError.
class Transport {
public:
  virtual ~Transport() = default;
  virtual void write(const char* bytes, std::size_t size) = 0;
  virtual void read(char* bytes, std::size_t size) = 0;
};

#ifndef _WIN32
// Starts the server as a child process, with no shell. It ends when this is destroyed.
class Process final : public Transport {
public:
  explicit Process(std::vector<std::string> command) {
    // A socket, unlike a pipe, can be written without the risk of SIGPIPE.
    int ends[2];
    if (command.empty() || socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) throw ConnectionError("cannot start wavelift");
    for (int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
    std::vector<char*> arguments;
    for (std::string& argument : command) arguments.push_back(argument.data());
    arguments.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    const int error = posix_spawnp(&pid_, arguments[0], &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    socket_ = ends[0];
    if (error == 0) return;
    close(socket_);
    throw ConnectionError("cannot start " + command[0] + ": " + std::strerror(error));
  }

  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  ~Process() override {
    close(socket_);
    while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {}
  }

  void write(const char* bytes, std::size_t size) override {
    for (std::size_t done = 0; done < size;) done += moved(send(socket_, bytes + done, size - done, MSG_NOSIGNAL));
  }

  void read(char* bytes, std::size_t size) override {
    for (std::size_t done = 0; done < size;) done += moved(recv(socket_, bytes + done, size - done, 0));
  }

private:
  static std::size_t moved(ssize_t count) {
    if (count > 0) return static_cast<std::size_t>(count);
    if (count < 0 && errno == EINTR) return 0;
    throw ConnectionError("wavelift has ended");
  }

  pid_t pid_ = 0;
  int socket_ = -1;
};
#endif

struct Request {
  // Raw code, or any file that `wavelift compile` takes. It is copied when the request is submitted.
  std::string_view code;
  // JSON: name, entry, state, host and so on. With "askHost": true, the server may call the two functions below.
  std::string_view options = "{}";
  // Each fills all `size` bytes and returns true, or returns false where any of them is not mapped.
  // They run inside `wait` and `compile`, on the caller's thread.
  std::function<bool(std::uint64_t address, void* bytes, std::size_t size)> read_memory = nullptr;
  std::function<bool(std::uint32_t bank, std::uint32_t offset, void* bytes, std::size_t size)> read_bank = nullptr;
};

struct Result {
  // 0, or the exit code that the command would give.
  int status = 0;
  // SPIR-V, or WGSL where that was asked for.
  std::string code;
  // JSON.
  std::string reflection;
  std::string stats;
  // For a failure: the text for people, and its parts as JSON.
  std::string message;
  std::string details;

  bool ok() const { return status == 0; }

  std::vector<std::uint32_t> spirv() const {
    std::vector<std::uint32_t> words(code.size() / 4);
    if (!words.empty()) std::memcpy(words.data(), code.data(), 4 * words.size());
    return words;
  }
};

class Client {
public:
  using Ticket = std::uint32_t;

  explicit Client(std::unique_ptr<Transport> transport) : transport_(std::move(transport)) {
    send_frame(FrameType::hello, protocol_version, {});
    const Frame hello = receive_frame();
    if (hello.type != FrameType::hello || hello.id != protocol_version) throw ConnectionError("wavelift speaks another protocol");
    version_ = hello.field(0);
  }

#ifndef _WIN32
  explicit Client(std::initializer_list<std::string> command) : Client(std::make_unique<Process>(command)) {}
#endif

  // The server's version of wavelift.
  const std::string& version() const { return version_; }

  // Starts a request and returns at once.
  Ticket submit(Request request) {
    // The server keeps 0 for faults that belong to no request.
    if (++last_ticket_ == 0) ++last_ticket_;
    send_frame(FrameType::compile, last_ticket_, {request.options, request.code});
    pending_.emplace(last_ticket_, std::move(request));
    return last_ticket_;
  }

  // Blocks until that request is done. Meanwhile it answers the reads of all requests, and keeps their results.
  Result wait(Ticket ticket) {
    while (pending_.count(ticket) != 0) handle(receive_frame());
    auto found = finished_.extract(ticket);
    if (found.empty()) throw std::invalid_argument("no such request");
    return std::move(found.mapped());
  }

  Result compile(Request request) { return wait(submit(std::move(request))); }

private:
  struct Frame {
    FrameType type;
    std::uint32_t id;
    std::vector<std::string> fields;

    const std::string& field(std::size_t index) const {
      if (index >= fields.size()) throw ConnectionError("a frame from wavelift lacks a field");
      return fields[index];
    }
  };

  static std::uint32_t word_at(std::string_view bytes, std::size_t offset) {
    if (offset + 4 > bytes.size()) throw ConnectionError("a frame from wavelift is cut short");
    std::uint32_t word = 0;
    for (int i = 3; i >= 0; --i) word = word << 8 | static_cast<unsigned char>(bytes[offset + i]);
    return word;
  }

  static void append_word(std::string& bytes, std::size_t word) {
    if (word > UINT32_MAX) throw std::length_error("a request is too large");
    for (int i = 0; i < 4; ++i) bytes.push_back(static_cast<char>(word >> 8 * i));
  }

  void send_frame(FrameType type, std::uint32_t id, std::initializer_list<std::string_view> fields) {
    std::size_t size = 8;
    for (std::string_view field : fields) size += 4 + field.size();
    std::string bytes;
    append_word(bytes, size);
    append_word(bytes, static_cast<std::uint32_t>(type));
    append_word(bytes, id);
    for (std::string_view field : fields) {
      append_word(bytes, field.size());
      bytes += field;
    }
    transport_->write(bytes.data(), bytes.size());
  }

  std::string receive(std::size_t size) {
    std::string bytes(size, '\0');
    transport_->read(bytes.data(), size);
    return bytes;
  }

  Frame receive_frame() {
    const std::string bytes = receive(word_at(receive(4), 0));
    Frame frame{static_cast<FrameType>(word_at(bytes, 0)), word_at(bytes, 4), {}};
    for (std::size_t at = 8; at < bytes.size(); at += 4 + frame.fields.back().size()) {
      const std::size_t size = word_at(bytes, at);
      frame.fields.push_back(bytes.substr(at + 4, size));
    }
    return frame;
  }

  void handle(const Frame& frame) {
    const auto request = pending_.find(frame.id);
    if (request == pending_.end()) throw ConnectionError("wavelift answered a request that is not in flight");
    Result result;
    switch (frame.type) {
      case FrameType::read_memory:
      case FrameType::read_bank:
        return answer(frame, request->second);
      case FrameType::result:
        result.code = frame.field(0);
        result.reflection = frame.field(1);
        result.stats = frame.field(2);
        break;
      case FrameType::error:
        result.status = static_cast<int>(word_at(frame.field(0), 0));
        result.message = frame.field(1);
        result.details = frame.field(2);
        break;
      default:
        throw ConnectionError("wavelift sent a frame of an unknown type");
    }
    pending_.erase(request);
    finished_.emplace(frame.id, std::move(result));
  }

  void answer(const Frame& frame, const Request& request) {
    const std::uint32_t first = word_at(frame.field(0), 0), second = word_at(frame.field(0), 4);
    std::string bytes(word_at(frame.field(0), 8), '\0');
    const bool mapped = frame.type == FrameType::read_bank
        ? request.read_bank && request.read_bank(first, second, bytes.data(), bytes.size())
        : request.read_memory && request.read_memory(std::uint64_t{second} << 32 | first, bytes.data(), bytes.size());
    send_frame(FrameType::data, frame.id, {mapped ? std::string_view(bytes) : std::string_view()});
  }

  std::unique_ptr<Transport> transport_;
  std::string version_;
  Ticket last_ticket_ = 0;
  std::map<Ticket, Request> pending_;
  std::map<Ticket, Result> finished_;
};

}  // namespace wavelift
