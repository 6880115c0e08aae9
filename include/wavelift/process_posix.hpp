// SPDX-License-Identifier: MIT
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <string>
#include <vector>

#ifdef __APPLE__
#include <crt_externs.h>
#else
extern "C" char** environ;
#endif

#include "transport.hpp"

namespace wavelift {

// Starts the server as a child process, with no shell. It ends when this is destroyed.
class Process final : public detail::Polled {
public:
  explicit Process(std::vector<std::string> command) {
    // A socket, unlike a pipe, can be written without the risk of SIGPIPE.
    int ends[2];
    if (command.empty() || socketpair(AF_UNIX, socket_type, 0, ends) != 0)
      throw ConnectionError("cannot start wavelift");
    const int room = 1 << 20;
    for (int end : ends) {
      fcntl(end, F_SETFD, FD_CLOEXEC);
      setsockopt(end, SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
    }
    socket_ = ends[0];
    fcntl(socket_, F_SETFL, O_NONBLOCK);
#ifdef __APPLE__
    const int yes = 1;
    setsockopt(socket_, SOL_SOCKET, SO_NOSIGPIPE, &yes, sizeof yes);
    char** const environ = *_NSGetEnviron();
#endif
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
    if (error == 0) return;
    close(socket_);
    throw ConnectionError("cannot start " + command[0] + ": " + std::strerror(error));
  }

  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  ~Process() override {
    shutdown(socket_, SHUT_WR);
    bool has_ended = false;
    for (int waited = 0; waited < detail::grace_ms && !is_lost_ && !has_ended; waited += 5) {
      ::poll(nullptr, 0, 5);
      has_ended = waitpid(pid_, nullptr, WNOHANG) != 0;
    }
    close(socket_);
    // A host that reaps its children itself may have freed the id.
    if (has_ended || waitpid(pid_, nullptr, WNOHANG) != 0) return;
    kill();
    while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {}
  }

  void kill() { ::kill(pid_, SIGKILL); }

  std::size_t exchange(std::string_view& out, char* in, std::size_t room, std::size_t, int timeout_ms) override {
    pollfd watched{socket_, static_cast<short>((room > 0 ? POLLIN : 0) | (out.empty() ? 0 : POLLOUT)), 0};
    if (timeout_ms != 0) ::poll(&watched, 1, timeout_ms);
    // What a server sent before it died is read first.
    const std::size_t count = room > 0 ? moved(recv(socket_, in, room, 0)) : 0;
    if (count == 0 && !out.empty()) out.remove_prefix(moved(send(socket_, out.data(), out.size(), send_flags)));
    return count;
  }

private:
#ifdef __APPLE__
  static constexpr int socket_type = SOCK_STREAM, send_flags = 0;
#else
  static constexpr int socket_type = SOCK_STREAM | SOCK_CLOEXEC, send_flags = MSG_NOSIGNAL;
#endif

  std::size_t moved(ssize_t count) {
    if (count > 0) return static_cast<std::size_t>(count);
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) return 0;
    is_lost_ = true;
    throw ConnectionError("wavelift has ended");
  }

  pid_t pid_ = 0;
  int socket_ = -1;
  bool is_lost_ = false;
};

}  // namespace wavelift
