// The shader cache: the variant that fits a draw, or "not yet". The server keeps it on disk.
// SPDX-License-Identifier: MIT
#pragma once

#include <algorithm>
#include <chrono>
#include <unordered_map>

#include "client.hpp"
#include "program.hpp"

namespace wavelift {

using Key = wavelift_key;
using Variant = wavelift_variant;
using Lookup = wavelift_lookup;

// For keys. It is quick, and no defence against collisions that are made on purpose.
inline std::uint64_t hash(const void* bytes, std::size_t size, std::uint64_t seed = 0) {
  const auto stir = [](std::uint64_t bits) {
    bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 29) * 0xd6e8feb86659fd93;
    return bits ^ bits >> 32;
  };
  std::uint64_t state = stir(seed) + size;
  for (std::size_t at = 0; at < size; at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, static_cast<const char*>(bytes) + at, size - at < 8 ? size - at : 8);
    state = stir(state ^ word) + seed;
  }
  return stir(state);
}

// What a key stands for: a request without the state of any one draw.
struct Source {
  std::string_view code;
  // JSON, as a Request's. Its `host` is laid over the cache's.
  std::string options = "{}";
  std::string_view header = {};
  std::vector<File> more = {};
};

struct CacheOptions {
  std::vector<std::string> command = {"wavelift", "serve"};
  // Without one, nothing is kept on disk.
  std::string folder = {};
  // JSON: the settings that all requests share, such as the device's profile. A change rebuilds every entry.
  std::string host = {};
  std::uint32_t limit_mib = 1024;
  // A folder of edited shaders, as HASH.spv. It is read once, and a change rebuilds every entry.
  std::string replacements = {};
};

class Cache {
public:
  // Blocks until the entries on disk are loaded. Those of another wavelift come later: see `counts().rebuilding`.
  explicit Cache(const CacheOptions& options) : Cache(Client(command_of(options)), options.host) {}

  // The client's server must have been started with `--cache`, if anything is to be kept.
  Cache(Client client, std::string host) : client_(std::move(client)) {
    client_.need_kit();
    client_.common_host_ = std::move(host);
    client_.send_load();
    for (; !client_.is_loaded_; take_in()) {
      client_.poll(-1);
      if (!client_.refusal_.empty()) throw std::invalid_argument(client_.refusal_);
    }
  }

  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;

  ~Cache() {
    try {
      tell_uses();
      if (client_.transport_) client_.flush();
    } catch (const std::exception&) {}
  }

  // Never blocks, and a hit allocates nothing. `describe` gives the Source, the first time that a key is seen.
  // There is a draw for each of its files. Their `memory` must stay usable while the cache is open.
  template <class Describe>
  Lookup find(Key key, const Draw* draws, std::size_t count, Describe&& describe, std::int32_t priority = 0) {
    Shader& shader = shader_of(key, draws, count, describe);
    if (Variant* const variant = fitting(shader, draws, count)) return {WAVELIFT_READY, variant, ""};
    return miss(shader, draws, count, priority, false);
  }

  template <class Describe>
  Lookup find(Key key, const Draw& draw, Describe&& describe, std::int32_t priority = 0) {
    return find(key, &draw, 1, describe, priority);
  }

  // For a pass that cannot be left out: it blocks rather than answer WAVELIFT_NOT_YET.
  template <class Describe>
  Lookup wait(Key key, const Draw* draws, std::size_t count, Describe&& describe) {
    Shader& shader = shader_of(key, draws, count, describe);
    if (Variant* const variant = fitting(shader, draws, count)) return {WAVELIFT_READY, variant, ""};
    return await(shader, draws, count);
  }

  template <class Describe>
  Lookup wait(Key key, const Draw& draw, Describe&& describe) {
    return wait(key, &draw, 1, describe);
  }

  // Drops the compiles that are in flight for a key.
  void cancel(Key key) {
    for (const auto& [known, shader] : by_key_) {
      if (known.code == key.code && known.state == key.state) client_.cancel(std::exchange(shader->ticket, 0));
    }
  }

  // Answers the server and takes in what it has compiled. Call it once a frame. It throws nothing where the server is
  // lost.
  void poll(int timeout_ms = 0) {
    if (!outage_.empty() && Clock::now() < outage_ends_) return;
    outage_.clear();
    tell_uses();
    try {
      client_.poll(timeout_ms);
    } catch (const ConnectionError& error) {
      outage_ = error.what();
      outage_ends_ = Clock::now() + std::chrono::seconds(5);
    }
    take_in();
  }

  // Why there is no server just now, or nothing. Hits go on meanwhile.
  const std::string& outage() const { return outage_; }

  wavelift_cache_counts counts() const {
    return {compiles_, round_trips_, client_.restarts(), variants_.size(), client_.in_flight(), client_.rebuilding_};
  }

  // Every variant that is known, up to `counts().variants`, to make pipelines ahead of play.
  Variant& variant(std::size_t index) { return variants_.at(index)->variant; }

private:
  using Clock = std::chrono::steady_clock;

  struct Built {
    Variant variant{};
    std::vector<Program> programs;
    std::vector<Module> modules;
    std::vector<std::vector<std::uint32_t>> code;
    std::string reflection, name;
    std::uint64_t digest = 0;
    bool is_used = false;
  };

  struct Failure {
    std::string message, fingerprint;
  };

  struct Shader {
    // The most recently used first.
    std::vector<Built*> variants;
    std::vector<Failure> failures;
    // The last that could not be bound for its own draw. It rests on guesses, so only its chains are of use.
    std::unique_ptr<Built> unbound;
    std::string key, fields, last_message;
    std::size_t file_count = 0;
    Client::Ticket ticket = 0;
    // Failures since the last success. After a few, each next try comes later.
    int streak = 0;
    Clock::time_point next_try;
  };

  // A shader is compiled differently where a part of a draw is not given, so which are is part of its key.
  struct FullKey {
    std::uint64_t code, state, given;
    bool operator==(const FullKey& other) const {
      return code == other.code && state == other.state && given == other.given;
    }
    std::size_t operator()(const FullKey& key) const noexcept {
      return static_cast<std::size_t>(key.code * 0x9e3779b97f4a7c15 + key.state);
    }
  };

  static constexpr int prompt_tries = 3;
  static constexpr std::size_t most_failures = 16, names_in_a_frame = 16;

  static std::vector<std::string> command_of(CacheOptions options) {
    if (!options.replacements.empty()) options.command.push_back("--replace=" + options.replacements);
    if (options.folder.empty()) return options.command;
    options.command.push_back("--cache=" + options.folder);
    options.command.push_back("--cache-limit=" + std::to_string(options.limit_mib));
    return options.command;
  }

  template <class Describe>
  Shader& shader_of(Key key, const Draw* draws, std::size_t count, Describe& describe) {
    FullKey full{key.code, key.state, 0};
    for (std::size_t i = 0; i < count; ++i) full.given = full.given * 0x1000193 + detail::parts_given(draws[i]);
    const auto known = by_key_.find(full);
    Shader& shader = known != by_key_.end() ? *known->second : introduce(full, describe());
    if (shader.file_count != count) throw std::invalid_argument("a lookup needs one draw for each of its files");
    return shader;
  }

  // On disk a shader goes by its contents, so that no key of an earlier run can lead to the wrong one.
  Shader& introduce(const FullKey& key, const Source& source) {
    std::string fields = Client::fields_of(source.options, {source.code, source.header}, source.more);
    const std::uint64_t halves[] = {hash(fields.data(), fields.size(), 1), hash(fields.data(), fields.size(), 2),
                                    key.given};
    Shader& shader = by_contents_[std::string(detail::bytes_of(halves))];
    shader.key = detail::bytes_of(halves);
    shader.fields = std::move(fields);
    shader.file_count = 1 + source.more.size();
    return *(by_key_[key] = &shader);
  }

  static bool fits(Built& built, const Draw* draws, std::size_t count) {
    for (Program& program : built.programs) {
      const std::size_t shader = program.module().shader;
      if (shader >= count || program.resolve(draws[shader]) != WAVELIFT_FITS) return false;
    }
    return true;
  }

  Variant* fitting(Shader& shader, const Draw* draws, std::size_t count) {
    for (auto at = shader.variants.begin(); at != shader.variants.end(); ++at) {
      Built& built = **at;
      if (!fits(built, draws, count)) continue;
      std::rotate(shader.variants.begin(), at, at + 1);
      // There is room for every variant.
      if (!std::exchange(built.is_used, true)) untold_.push_back(&built);
      return &built.variant;
    }
    return nullptr;
  }

  Lookup miss(Shader& shader, const Draw* draws, std::size_t count, std::int32_t priority, bool is_urgent) {
    if (shader.ticket != 0 || client_.in_flight() >= client_.capacity) {
      const std::size_t known = shader.variants.size();
      client_.set_priority(shader.ticket, priority);
      poll();
      Variant* const variant = shader.variants.size() > known ? fitting(shader, draws, count) : nullptr;
      if (variant) return {WAVELIFT_READY, variant, ""};
    }
    for (const Failure& failure : shader.failures) {
      if (detail::still_hold(failure.fingerprint, draws, count))
        return {WAVELIFT_FAILED, nullptr, failure.message.c_str()};
    }
    if (!outage_.empty()) poll();
    if (!outage_.empty()) return {WAVELIFT_FAILED, nullptr, outage_.c_str()};
    if (shader.ticket == 0 && !is_urgent && shader.streak >= prompt_tries && Clock::now() < shader.next_try) {
      return {WAVELIFT_FAILED, nullptr, shader.last_message.c_str()};
    }
    if (shader.ticket == 0 && (is_urgent || client_.in_flight() < client_.capacity))
      submit(shader, draws, count, priority);
    return {WAVELIFT_NOT_YET, nullptr, ""};
  }

  Lookup await(Shader& shader, const Draw* draws, std::size_t count) {
    // A compile that was in flight may be for another draw.
    for (;;) {
      const std::uint64_t before = compiles_;
      const Lookup found = miss(shader, draws, count, INT32_MAX, true);
      if (found.status != WAVELIFT_NOT_YET) return found;
      const bool is_ours = compiles_ > before;
      while (shader.ticket != 0 && outage_.empty()) poll(-1);
      if (Variant* const variant = fitting(shader, draws, count)) return {WAVELIFT_READY, variant, ""};
      if (!is_ours || !outage_.empty()) continue;
      return {WAVELIFT_FAILED, nullptr,
              shader.streak > 0 ? shader.last_message.c_str() : "guest memory changed while the shader was compiled"};
    }
  }

  void submit(Shader& shader, const Draw* draws, std::size_t count, std::int32_t priority) {
    Client::Pending pending;
    pending.fields = shader.fields;
    pending.key = shader.key;
    pending.priority = priority;
    // The last compile may have failed because it read too late.
    client_.observe(pending, draws, count, shader.streak > 0 ? detail::page_bytes / 4 : detail::table_words);
    if (!shader.variants.empty()) copy_reads(*shader.variants.front(), draws, count, pending.witness);
    if (shader.unbound) copy_reads(*shader.unbound, draws, count, pending.witness);
    shader.ticket = client_.begin(std::move(pending));
    ++compiles_;
  }

  // A variant that does not fit still knows the shader's chains, so what they lead to is copied before the guest reuses
  // it.
  static void copy_reads(Built& built, const Draw* draws, std::size_t count, detail::Witness& witness) {
    const auto read = [](void* context, std::uint64_t address, void* bytes, std::size_t size) -> int {
      auto& copier = *static_cast<detail::Witness*>(context);
      copier.guess(address, size);
      return copier.read({}, address, bytes, size);
    };
    const auto locate = [](void* context, std::uint64_t address, std::uint64_t*, std::uint64_t*) -> int {
      return static_cast<detail::Witness*>(context)->find_allocation(address), 0;
    };
    for (Program& program : built.programs) {
      if (program.module().shader >= count) continue;
      Draw watched = draws[program.module().shader];
      watched.memory = {&witness, read, locate, 0};
      program.resolve(watched);
    }
  }

  void take_in() {
    for (Client::Keyed& outcome : std::exchange(client_.keyed_, {})) {
      Shader& shader = by_contents_[outcome.key];
      Result& result = outcome.result;
      try {
        if (!result.programs.empty()) add(shader, outcome);
      } catch (const BadProgram& error) {
        result.status = 70;
        result.message = error.what();
      }
      if (outcome.fingerprint) {
        if (shader.failures.size() == most_failures) shader.failures.erase(shader.failures.begin());
        shader.failures.push_back({result.message, std::move(*outcome.fingerprint)});
      }
      if (outcome.ticket == 0) continue;
      shader.ticket = 0;
      round_trips_ += static_cast<std::uint64_t>(result.round_trips);
      shader.streak = result.ok() ? 0 : (std::min)(shader.streak + 1, 12);
      shader.last_message = result.message;
      shader.next_try = Clock::now() + std::chrono::milliseconds(4 << shader.streak);
    }
  }

  void add(Shader& shader, Client::Keyed& outcome) {
    Result& result = outcome.result;
    if (result.stages.empty()) result.stages.push_back(std::move(result.code));
    if (result.stages.size() != result.programs.size()) throw BadProgram();
    auto built = std::make_unique<Built>();
    for (const auto* parts : {&result.stages, &result.programs}) {
      for (const std::string& part : *parts) built->digest = hash(part.data(), part.size(), built->digest);
    }
    for (const Built* known : shader.variants) {
      if (known->digest == built->digest && result.ok()) return;
    }
    for (std::size_t i = 0; i < result.programs.size(); ++i) {
      const std::string& code = result.stages[i];
      std::memcpy(built->code.emplace_back(code.size() / 4 + 1).data(), code.data(), code.size());
      built->modules.push_back(built->programs.emplace_back(result.programs[i], &decoders_).module());
      built->modules.back().code = {built->code.back().data(), code.size()};
    }
    if (!result.ok()) {
      shader.unbound = std::move(built);
      return;
    }
    built->reflection = std::move(result.reflection);
    built->name = std::move(outcome.name);
    built->variant = {built->modules.data(), static_cast<std::uint32_t>(built->modules.size()),
                      built->reflection.c_str(), nullptr};
    variants_.push_back(std::move(built));
    untold_.reserve(variants_.capacity());
    shader.variants.push_back(variants_.back().get());
  }

  // What has gone unused the longest leaves a full cache first.
  void tell_uses() {
    while (!untold_.empty()) {
      std::string names;
      for (std::size_t i = 0; i < names_in_a_frame && !untold_.empty(); ++i, untold_.pop_back()) {
        detail::append_field(names, untold_.back()->name);
      }
      client_.send(FrameType::used, 0, {}, names);
    }
  }

  Client client_;
  Decoders decoders_;
  std::unordered_map<FullKey, Shader*, FullKey> by_key_;
  std::map<std::string, Shader> by_contents_;
  std::vector<std::unique_ptr<Built>> variants_;
  std::vector<const Built*> untold_;
  std::uint64_t compiles_ = 0, round_trips_ = 0;
  std::string outage_;
  Clock::time_point outage_ends_;
};

}  // namespace wavelift
