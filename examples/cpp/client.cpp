// Compiles shaders through `wavelift serve`, and says what going through another process costs.
//
//   c++ -std=c++17 -O2 -Iinclude examples/cpp/client.cpp -o client
//   ./client [--memory ADDRESS FILE] [--in-flight COUNT] dist/wavelift.cjs SHADER...
//
// Each SHADER is compiled with SHADER.state.json, where there is one, to SHADER.spv.
#include <wavelift.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <deque>
#include <fstream>
#include <iterator>

namespace {

using Clock = std::chrono::steady_clock;

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

// Stands in for an emulator's address space.
struct GuestMemory {
  std::uint64_t base = 0;
  std::string contents;

  bool operator()(std::uint64_t address, void* bytes, std::size_t size) const {
    if (address < base || address - base + size > contents.size()) return false;
    std::memcpy(bytes, contents.data() + (address - base), size);
    return true;
  }
};

struct Started {
  std::string path;
  wavelift::Client::Ticket ticket;
  Clock::time_point time;
};

class Compiler {
public:
  Compiler(const std::string& command, const GuestMemory& memory) : client_({command, "serve"}), memory_(memory) {}

  void start(const std::string& path) {
    const std::string code = read_file(path), state = read_file(path + ".state.json");
    const std::string ask = memory_.contents.empty() ? "false" : "true";
    const std::string options = R"({"askHost": )" + ask + R"(, "state": )" + (state.empty() ? "{}" : state) + "}";
    const Clock::time_point time = Clock::now();
    started_.push_back({path, client_.submit({code, options, std::cref(memory_)}), time});
  }

  // Waits for the oldest requests, until no more than `count` are in flight.
  void finish_until(std::size_t count) {
    for (; started_.size() > count; started_.pop_front()) finish(started_.front());
  }

  int report() {
    if (!compile_ms_.empty()) {
      std::printf("%zu compiled; median compile %.3f ms, median overhead %.3f ms\n", compile_ms_.size(),
                  median(compile_ms_), median(overhead_ms_));
    }
    return worst_status_;
  }

private:
  void finish(const Started& started) {
    const wavelift::Result result = client_.wait(started.ticket);
    const double round_trip_ms = std::chrono::duration<double, std::milli>(Clock::now() - started.time).count();
    worst_status_ = std::max(worst_status_, result.status);
    if (!result.ok()) {
      std::fprintf(stderr, "%s: %s\n", started.path.c_str(), result.message.c_str());
      return;
    }
    std::ofstream(started.path + ".spv", std::ios::binary) << result.code;
    // A real host would use its JSON library, here and for the reflection.
    const std::string key = "\"compileMs\":";
    compile_ms_.push_back(std::stod(result.stats.substr(result.stats.find(key) + key.size())));
    overhead_ms_.push_back(round_trip_ms - compile_ms_.back());
  }

  static double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
  }

  wavelift::Client client_;
  const GuestMemory& memory_;
  std::deque<Started> started_;
  std::vector<double> compile_ms_, overhead_ms_;
  int worst_status_ = 0;
};

}  // namespace

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  GuestMemory memory;
  std::size_t in_flight = 1, next = 0;
  if (arguments.size() > next + 2 && arguments[next] == "--memory") {
    memory = {std::stoull(arguments[next + 1], nullptr, 16), read_file(arguments[next + 2])};
    next += 3;
  }
  if (arguments.size() > next + 1 && arguments[next] == "--in-flight") {
    in_flight = std::max(1ul, std::stoul(arguments[next + 1]));
    next += 2;
  }
  if (arguments.size() < next + 2) {
    std::fputs("usage: client [--memory ADDRESS FILE] [--in-flight COUNT] WAVELIFT SHADER...\n", stderr);
    return 2;
  }

  Compiler compiler(arguments[next], memory);
  while (++next < arguments.size()) {
    compiler.start(arguments[next]);
    compiler.finish_until(in_flight - 1);
  }
  compiler.finish_until(0);
  return compiler.report();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 70;
}
