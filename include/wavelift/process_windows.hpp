// SPDX-License-Identifier: MIT
#pragma once

#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "transport.hpp"

namespace wavelift {
namespace detail {

struct CloseIt {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, CloseIt>;

inline Handle owned(HANDLE handle) { return Handle(handle == INVALID_HANDLE_VALUE ? nullptr : handle); }

[[noreturn]] inline void cannot_start(const std::string& what) {
  const DWORD code = GetLastError();
  const bool is_absent = code == ERROR_FILE_NOT_FOUND || code == ERROR_PATH_NOT_FOUND;
  throw ConnectionError("cannot start " + what + ": " +
                        (is_absent ? "no such program" : "error " + std::to_string(code)));
}

// One string, which the C runtime splits into the same arguments again.
inline std::wstring command_line(const std::vector<std::string>& command) {
  std::string line;
  for (const std::string& argument : command) {
    line += line.empty() ? "\"" : " \"";
    std::size_t backslashes = 0;
    for (const char letter : argument) {
      if (letter == '"') line.append(backslashes + 1, '\\');
      backslashes = letter == '\\' ? backslashes + 1 : 0;
      line += letter;
    }
    line.append(backslashes, '\\') += '"';
  }
  std::wstring wide(line.size(), L'\0');
  const int size = static_cast<int>(line.size());
  wide.resize(static_cast<std::size_t>(MultiByteToWideChar(CP_UTF8, 0, line.data(), size, wide.data(), size)));
  return wide;
}

// Our end of a pipe, with one transfer under way at most. Only a named pipe can be used without blocking.
struct Pipe {
  static constexpr DWORD room = 1 << 20;
  Handle ours, theirs, event;
  OVERLAPPED transfer{};
  bool is_busy = false;
  std::vector<char> bytes;

  explicit Pipe(bool is_read) {
    static volatile LONG made = 0;
    LARGE_INTEGER now;
    QueryPerformanceCounter(&now);
    const std::string name = "\\\\.\\pipe\\wavelift-" + std::to_string(GetCurrentProcessId()) + "-" +
                             std::to_string(InterlockedIncrement(&made)) + "-" + std::to_string(now.QuadPart);
    const DWORD mode =
        (is_read ? PIPE_ACCESS_INBOUND : PIPE_ACCESS_OUTBOUND) | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE;
    ours = owned(CreateNamedPipeA(name.c_str(), mode, PIPE_REJECT_REMOTE_CLIENTS, 1, room, room, 0, nullptr));
    if (!ours) cannot_start("a pipe");
    SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
    const DWORD access = is_read ? GENERIC_WRITE | FILE_READ_ATTRIBUTES : GENERIC_READ | FILE_WRITE_ATTRIBUTES;
    theirs = owned(CreateFileA(name.c_str(), access, 0, &inherited, OPEN_EXISTING, 0, nullptr));
    event = owned(CreateEventA(nullptr, TRUE, FALSE, nullptr));
    if (!theirs || !event) cannot_start("a pipe");
    transfer.hEvent = event.get();
  }

  ~Pipe() { close(); }

  void close() {
    DWORD count;
    // The system uses `bytes` until the transfer has ended.
    if (is_busy) CancelIoEx(ours.get(), &transfer), GetOverlappedResult(ours.get(), &transfer, &count, TRUE);
    is_busy = false;
    ours.reset();
  }

  void begin(BOOL is_done) {
    if (!is_done && GetLastError() != ERROR_IO_PENDING) throw ConnectionError("wavelift has ended");
    is_busy = true;
  }

  // The bytes that the transfer has moved, or 0 while it is under way.
  DWORD finish() {
    DWORD count = 0;
    const BOOL is_done = GetOverlappedResult(ours.get(), &transfer, &count, FALSE);
    if (!is_done && GetLastError() == ERROR_IO_INCOMPLETE) return 0;
    is_busy = false;
    if (!is_done) throw ConnectionError("wavelift has ended");
    return count;
  }
};

}  // namespace detail

// Starts the server as a child process, with no shell and no window. It ends when this is destroyed.
class Process final : public detail::Polled {
public:
  explicit Process(std::vector<std::string> command) {
    if (command.empty()) throw ConnectionError("cannot start wavelift");
    const std::string name = command[0].substr(0, command[0].find_last_not_of(". ") + 1);
    const char* const suffix = name.c_str() + (name.size() < 4 ? 0 : name.size() - 4);
    // Windows would hand it to its shell, which reads the arguments by other rules.
    if (lstrcmpiA(suffix, ".cmd") == 0 || lstrcmpiA(suffix, ".bat") == 0) {
      throw ConnectionError("cannot start " + name + ": name wavelift.exe, or node.exe and wavelift.cjs");
    }
    HANDLE errors = nullptr;
    DuplicateHandle(GetCurrentProcess(), GetStdHandle(STD_ERROR_HANDLE), GetCurrentProcess(), &errors, 0, TRUE,
                    DUPLICATE_SAME_ACCESS);
    const detail::Handle own_errors(errors);

    // The child inherits these alone, so that it keeps none of the host's files open.
    HANDLE inherited[] = {to_.theirs.get(), from_.theirs.get(), errors};
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
    std::vector<char> attributes(size);
    STARTUPINFOEXW start{};
    start.StartupInfo.cb = sizeof start;
    start.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
    start.StartupInfo.hStdInput = inherited[0];
    start.StartupInfo.hStdOutput = inherited[1];
    start.StartupInfo.hStdError = errors;
    start.lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(attributes.data());
    if (!InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &size)) detail::cannot_start(name);
    const std::unique_ptr<_PROC_THREAD_ATTRIBUTE_LIST, decltype(&DeleteProcThreadAttributeList)> list(
        start.lpAttributeList, &DeleteProcThreadAttributeList);
    std::wstring line = detail::command_line(command);
    PROCESS_INFORMATION child{};
    if (!UpdateProcThreadAttribute(list.get(), 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited,
                                   (errors ? 3 : 2) * sizeof(HANDLE), nullptr, nullptr) ||
        !CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, EXTENDED_STARTUPINFO_PRESENT | CREATE_NO_WINDOW,
                        nullptr, nullptr, &start.StartupInfo, &child)) {
      detail::cannot_start(name);
    }
    CloseHandle(child.hThread);
    process_.reset(child.hProcess);
    to_.theirs.reset();
    from_.theirs.reset();
    from_.bytes.resize(detail::Pipe::room);
  }

  ~Process() override {
    to_.close();
    if (WaitForSingleObject(process_.get(), from_.is_busy ? detail::grace_ms : 0) == WAIT_TIMEOUT) kill();
  }

  void kill() { TerminateProcess(process_.get(), 1); }

  std::size_t exchange(std::string_view& out, char* in, std::size_t room, std::size_t, int timeout_ms) override {
    const std::size_t unsent = out.size();
    if (const std::size_t count = step(out, in, room); count > 0 || out.size() < unsent || timeout_ms == 0)
      return count;
    HANDLE events[2];
    DWORD count = 0;
    if (room > 0 && from_.is_busy) events[count++] = from_.event.get();
    if (!out.empty() && to_.is_busy) events[count++] = to_.event.get();
    if (count > 0)
      WaitForMultipleObjects(count, events, FALSE, timeout_ms < 0 ? INFINITE : static_cast<DWORD>(timeout_ms));
    return step(out, in, room);
  }

private:
  std::size_t step(std::string_view& out, char* in, std::size_t room) {
    if (unread_.empty()) {
      if (!from_.is_busy)
        from_.begin(ReadFile(from_.ours.get(), from_.bytes.data(), detail::Pipe::room, nullptr, &from_.transfer));
      unread_ = {from_.bytes.data(), from_.finish()};
    }
    // What a server sent before it died is read first.
    if (const std::size_t count = unread_.size() < room ? unread_.size() : room; count > 0) {
      std::memcpy(in, unread_.data(), count);
      unread_.remove_prefix(count);
      return count;
    }
    if (to_.is_busy) to_.finish();
    if (to_.is_busy || out.empty()) return 0;
    const std::string_view part = out.substr(0, detail::Pipe::room);
    to_.bytes.assign(part.begin(), part.end());
    to_.begin(WriteFile(to_.ours.get(), to_.bytes.data(), static_cast<DWORD>(part.size()), nullptr, &to_.transfer));
    out.remove_prefix(part.size());
    return 0;
  }

  detail::Pipe to_{false}, from_{true};
  std::string_view unread_;
  detail::Handle process_;
};

}  // namespace wavelift
