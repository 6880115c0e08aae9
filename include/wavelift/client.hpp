// A client for `wavelift serve`. It keeps any number of requests in flight, and outlives its server.
// SPDX-License-Identifier: MIT
//
//   wavelift::Client client({"wavelift", "serve"});
//   wavelift::Result result = client.compile({code, R"({"state": {"isa": "rdna2"}})"});
//   if (result.ok()) create_shader_module(result.spirv());
#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <utility>

#include "facts.hpp"

#ifdef _WIN32
#include "process_windows.hpp"
#else
#include "process_posix.hpp"
#endif

namespace wavelift {

// A further shader of a pipeline.
struct File {
  std::string_view code, header = {};
};

// All of it is copied when it is submitted.
struct Request {
  // Raw code, or any file that `wavelift compile` takes.
  std::string_view code;
  // JSON: name, entry, state, host and so on. With "askHost": true, the server may ask for the guest's memory and
  // banks.
  std::string_view options = "{}";
  // Each fills all `size` bytes and returns true, or returns false where any of them is not mapped.
  // They run inside the client's calls, on the caller's thread, and may be asked about any address.
  std::function<bool(std::uint64_t address, void* bytes, std::size_t size)> read_memory = nullptr;
  std::function<bool(std::uint32_t bank, std::uint32_t offset, void* bytes, std::size_t size)> read_bank = nullptr;
  // The PS5's.
  std::string_view header = {};
  // The highest is compiled first.
  std::int32_t priority = 0;
  // Those of the options' `stages` after the first.
  std::vector<File> more = {};
  // In place of the two functions and of the state's `userData` and addresses: one for each shader.
  const Draw* draws = nullptr;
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
  // For a pipeline, in place of `code`.
  std::vector<std::string> stages;
  // The draw program of each module, for `Program`.
  std::vector<std::string> programs;
  // The request itself, and each time that the server asked for more.
  int round_trips = 0;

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
  using Starter = std::function<std::unique_ptr<Transport>()>;

  // Each blocks until the server has greeted it. One that dies is started again, except where only its transport is
  // given.
  explicit Client(Starter start) : start_(std::move(start)) { greet(start_()); }
  explicit Client(std::unique_ptr<Transport> transport) { greet(std::move(transport)); }
  explicit Client(std::vector<std::string> command)
      : Client(Starter([command] { return std::make_unique<Process>(command); })) {}
  explicit Client(std::initializer_list<std::string> command) : Client(std::vector<std::string>(command)) {}

  // The server's version of wavelift.
  const std::string& version() const { return version_; }
  std::uint64_t restarts() const { return restarts_; }
  std::size_t in_flight() const { return pending_.size(); }

  // With this many requests in flight, `try_submit` takes no more.
  std::size_t capacity = 256;

  // Starts a request and returns at once.
  Ticket submit(Request request) {
    Pending pending;
    pending.fields = fields_of(request.options, {request.code, request.header}, request.more);
    pending.priority = request.priority;
    pending.witness.read_memory = std::move(request.read_memory);
    pending.witness.read_own_bank = std::move(request.read_bank);
    if (request.draws) observe(pending, request.draws, 1 + request.more.size());
    return begin(std::move(pending));
  }

  std::optional<Ticket> try_submit(Request request) {
    if (pending_.size() >= capacity) poll();
    if (pending_.size() >= capacity) return std::nullopt;
    return submit(std::move(request));
  }

  // Starts a request whose result has only the `programs` of a reflection, which any release may have written.
  Ticket derive(std::string_view reflection) {
    need_kit();
    Pending pending;
    pending.type = FrameType::derive;
    detail::append_field(pending.fields, reflection);
    return begin(std::move(pending));
  }

  // Sends what is unsent, answers the server's reads and keeps its results. With nothing to do it waits up to
  // `timeout_ms`.
  void poll(int timeout_ms = 0) {
    try {
      if (!transport_) reconnect();
      for (int turn = 0; turn < most_turns && exchange(turn == 0 ? timeout_ms : 0); ++turn) {}
    } catch (const ConnectionError&) {
      if (!bury()) throw;
      reconnect();
    }
  }

  // The result, if the request is done. It never blocks.
  std::optional<Result> take(Ticket ticket) {
    if (pending_.count(ticket) != 0) poll();
    if (pending_.count(ticket) != 0) return std::nullopt;
    auto found = finished_.extract(ticket);
    if (found.empty()) throw std::invalid_argument("no such request");
    return std::move(found.mapped());
  }

  // Blocks until that request is done.
  Result wait(Ticket ticket) {
    while (pending_.count(ticket) != 0) poll(-1);
    return *take(ticket);
  }

  Result compile(Request request) { return wait(submit(std::move(request))); }

  // Forgets a request, done or not. Its functions are not called again.
  void cancel(Ticket ticket) {
    finished_.erase(ticket);
    if (pending_.erase(ticket) != 0 && has_kit_) send(FrameType::cancel, ticket, {});
    send_held();
  }

  // It counts until a worker takes the request.
  void set_priority(Ticket ticket, std::int32_t priority) {
    const auto found = pending_.find(ticket);
    if (found == pending_.end() || found->second.priority == priority) return;
    found->second.priority = priority;
    if (has_kit_) send(FrameType::priority, ticket, {detail::bytes_of(priority)});
  }

private:
  friend class Cache;

  struct Pending {
    FrameType type = FrameType::start;
    // Those of its compile frame, each with its length.
    std::string fields;
    std::string key;
    std::int32_t priority = 0;
    detail::Witness witness;
    bool is_sent = false;
    int round_trips = 0, deaths_alone = 0;
  };

  // What the server has for the shader cache: asked for, loaded or built again.
  struct Keyed {
    Ticket ticket = 0;
    std::string key, name;
    Result result;
    // Of a failure that will happen again while these facts hold.
    std::optional<std::string> fingerprint;
  };

  static constexpr int most_turns = 64;
  // Deaths with no result between them. After the first number, requests go one at a time, to find one that kills.
  static constexpr int suspicious_deaths = 8, most_deaths = 32;

  static std::string fields_of(std::string_view options, File first, const std::vector<File>& more) {
    std::string fields;
    detail::append_field(fields, options);
    detail::append_field(fields, first.code);
    if (!first.header.empty() || !more.empty()) detail::append_field(fields, first.header);
    for (const File& file : more) detail::append_field(fields, file.code), detail::append_field(fields, file.header);
    return fields;
  }

  void need_kit() const {
    if (!has_kit_) throw ConnectionError("wavelift " + version_ + " does not match this kit");
  }

  // The guest will have moved on when the server asks, so the pages that the user data seems to point to go along.
  void observe(Pending& pending, const Draw* draws, std::size_t count,
               std::uint32_t reach = detail::table_words) const {
    need_kit();
    pending.witness.take(draws, count);
    for (const Draw* draw = draws; draw != draws + count; ++draw) {
      pending.witness.follow(draw->user_data, draw->user_data_count, last_high_, reach);
    }
  }

  Ticket begin(Pending pending) {
    // The server keeps 0 for what belongs to no request.
    do ++last_ticket_;
    while (last_ticket_ == 0 || pending_.count(last_ticket_) != 0 || finished_.count(last_ticket_) != 0);
    Pending& kept = pending_.emplace(last_ticket_, std::move(pending)).first->second;
    if (!is_holding_) send_request(last_ticket_, kept);
    send_held();
    try {
      if (transport_) flush();
    } catch (const ConnectionError&) {
      // The next poll finds the same, and mends it.
    }
    return last_ticket_;
  }

  void send(FrameType type, Ticket id, std::initializer_list<std::string_view> fields, std::string_view more = {}) {
    detail::append_frame(outbox_, type, id, fields, more);
  }

  void send_request(Ticket ticket, Pending& pending) {
    pending.is_sent = true;
    pending.round_trips = 1;
    if (!has_kit_) send(FrameType::compile, ticket, {}, pending.fields);
    else if (pending.type == FrameType::derive) send(pending.type, ticket, {}, pending.fields);
    else
      send(pending.type, ticket, {detail::bytes_of(pending.priority), pending.key, pending.witness.facts},
           pending.fields);
  }

  void send_held() {
    if (!is_holding_) return;
    for (auto& [ticket, pending] : pending_) {
      if (!pending.is_sent) send_request(ticket, pending);
      if (deaths_ >= suspicious_deaths) return;
    }
    is_holding_ = deaths_ >= suspicious_deaths;
  }

  void greet(std::unique_ptr<Transport> transport) {
    transport_ = std::move(transport);
    send(FrameType::hello, protocol_version, {});
    while (!is_greeted_) poll(-1);
  }

  void reconnect() {
    if (!start_) throw ConnectionError("wavelift has ended");
    transport_ = start_();
    ++restarts_;
    outbox_.clear(), inbox_.clear(), sent_ = 0, is_greeted_ = false;
    send(FrameType::hello, protocol_version, {});
    if (common_host_) send_load();
    for (auto& entry : pending_) entry.second.is_sent = false;
    is_holding_ = true;
    send_held();
  }

  void send_load() { send(FrameType::load, 0, {detail::bytes_of(std::uint32_t{!is_loaded_}), *common_host_}); }

  // Whether to start another. Requests are kept either way, but for one that has killed it alone again and again.
  bool bury() {
    if (!transport_) return false;
    transport_.reset();
    const auto first = pending_.begin();
    const bool was_alone = deaths_++ >= suspicious_deaths && is_greeted_ && first != pending_.end();
    if (was_alone && ++first->second.deaths_alone == suspicious_deaths) {
      Keyed outcome{first->first, first->second.key, {}, {}, {}};
      outcome.result.status = 70;
      outcome.result.message = "wavelift ended each time that it was given this request";
      finish(std::move(outcome));
    }
    // One that has never spoken is no server.
    if (deaths_ < most_deaths && !version_.empty()) return start_ != nullptr;
    deaths_ = 0;
    return false;
  }

  // Only writes, so that no function of the host's is called.
  void flush() { move_bytes(nullptr, 0, 0, 0); }

  std::size_t move_bytes(char* in, std::size_t room, std::size_t needed, int timeout_ms) {
    std::string_view out = std::string_view(outbox_).substr(sent_);
    const std::size_t count = transport_->exchange(out, in, room, needed, timeout_ms);
    sent_ = outbox_.size() - out.size();
    if (sent_ > out.size()) outbox_.erase(0, std::exchange(sent_, 0));
    return count;
  }

  // Whether anything has moved.
  bool exchange(int timeout_ms) {
    // A frame is left over where one of the host's functions threw.
    if (handle_frames()) return true;
    const std::size_t unsent = outbox_.size() - sent_;
    const std::size_t needed = (inbox_.size() < 4 ? 4 : 4 + std::size_t{detail::plain_at(inbox_)}) - inbox_.size();
    const std::size_t count = move_bytes(chunk_.data(), chunk_.size(), needed, timeout_ms);
    const bool has_moved = count > 0 || outbox_.size() - sent_ < unsent;
    inbox_.append(chunk_.data(), count);
    handle_frames();
    return has_moved;
  }

  bool handle_frames() {
    struct Consumed {
      std::string& inbox;
      std::size_t size = 0;
      ~Consumed() { inbox.erase(0, size); }
    } done{inbox_};
    for (std::string_view rest = inbox_; rest.size() >= 4 && rest.size() - 4 >= detail::plain_at(rest);) {
      const std::size_t size = 4 + std::size_t{detail::plain_at(rest)};
      handle(detail::Frame(rest.substr(0, size)));
      rest.remove_prefix(size);
      done.size += size;
    }
    return done.size > 0;
  }

  void handle(const detail::Frame& frame) {
    const auto found = pending_.find(frame.id);
    Keyed outcome{frame.id, {}, {}, {}, {}};
    if (!is_greeted_) return hear_hello(frame);
    // Whatever was on its way when a request was cancelled is dropped.
    if (frame.id != 0 && found == pending_.end()) return;
    switch (frame.type) {
      case FrameType::read_memory:
      case FrameType::read_bank:
      case FrameType::questions:
        if (frame.id == 0) break;
        return answer(frame, found->second);
      case FrameType::loaded:
        rebuilding_ = detail::plain_at(frame.field(0));
        if (!std::exchange(is_loaded_, true) || pending_.empty()) deaths_ = 0;
        return;
      case FrameType::error:
        if (frame.id == 0) return void(refusal_ = frame.field(1));
        [[fallthrough]];
      case FrameType::result:
        if (frame.id == 0) break;
        fill(outcome, frame);
        outcome.key = found->second.key;
        return finish(std::move(outcome));
      case FrameType::outcome:
        outcome.key = frame.field(0);
        outcome.name = frame.field(1);
        for (const std::string_view part : {frame.field(2), frame.field(3)}) {
          if (!part.empty()) fill(outcome, detail::Frame(part));
        }
        outcome.result.programs.assign(frame.fields.begin() + 4, frame.fields.end());
        return finish(std::move(outcome));
      default: break;
    }
    throw ConnectionError("wavelift sent a frame that makes no sense");
  }

  void hear_hello(const detail::Frame& hello) {
    if (hello.type != FrameType::hello || hello.id != protocol_version)
      throw ConnectionError("wavelift speaks another protocol");
    const bool has_kit = hello.fields.size() > 1 && detail::plain_at(hello.field(1)) == detail::kit_revision;
    if (!version_.empty() && has_kit != has_kit_)
      throw ConnectionError("wavelift has been replaced by another version");
    version_ = hello.field(0);
    has_kit_ = has_kit;
    is_greeted_ = true;
    if (pending_.empty() && !common_host_) deaths_ = 0;
  }

  static void fill(Keyed& outcome, const detail::Frame& frame) {
    Result& result = outcome.result;
    if (frame.type == FrameType::result) {
      result.code = frame.field(0);
      result.reflection = frame.field(1);
      result.stats = frame.field(2);
      result.stages.assign(frame.fields.begin() + 3, frame.fields.end());
      return;
    }
    result.status = detail::plain_at<std::int32_t>(frame.field(0));
    result.message = frame.field(1);
    result.details = frame.field(2);
    if (frame.fields.size() > 3) outcome.fingerprint = frame.field(3);
  }

  void finish(Keyed outcome) {
    if (auto done = pending_.extract(outcome.ticket)) {
      outcome.result.round_trips = done.mapped().round_trips;
      deaths_ = 0;
    }
    if (!outcome.key.empty()) keyed_.push_back(std::move(outcome));
    else if (outcome.ticket != 0) finished_.emplace(outcome.ticket, std::move(outcome.result));
    send_held();
  }

  void answer(const detail::Frame& frame, Pending& pending) {
    ++pending.round_trips;
    const std::string_view asked = frame.field(0);
    if (frame.type == FrameType::questions) {
      const auto first = detail::plain_at<detail::Fact>(asked);
      if (first.kind == detail::Fact::scan && first.bank_plus_one == 0) last_high_ = first.where >> 32;
      return send(FrameType::data, frame.id, {pending.witness.answer(asked)});
    }
    const std::uint64_t first = detail::plain_at(asked), second = detail::plain_at(asked, 4);
    const bool is_bank = frame.type == FrameType::read_bank;
    const auto shader =
        static_cast<std::uint16_t>(is_bank && frame.fields.size() > 1 ? detail::plain_at(frame.field(1)) : 0);
    const detail::Fact space{detail::Fact::bytes, shader, is_bank ? static_cast<std::uint32_t>(first + 1) : 0, 0, 0};
    std::string bytes(detail::plain_at(asked, 8), '\0');
    if (!pending.witness.read(space, is_bank ? second : second << 32 | first, bytes.data(), bytes.size()))
      bytes.clear();
    send(FrameType::data, frame.id, {bytes});
  }

  Starter start_;
  std::unique_ptr<Transport> transport_;
  std::string version_, outbox_, inbox_;
  std::vector<char> chunk_ = std::vector<char>(1 << 16);
  std::size_t sent_ = 0;
  bool is_greeted_ = false, has_kit_ = false, is_holding_ = false;
  int deaths_ = 0;
  std::uint64_t restarts_ = 0;
  // That of the last address that the server asked for. Some drivers leave it out of their pointers.
  std::uint64_t last_high_ = 0;
  Ticket last_ticket_ = 0;
  std::map<Ticket, Pending> pending_;
  std::map<Ticket, Result> finished_;

  std::optional<std::string> common_host_;
  bool is_loaded_ = false;
  // Why the server would not load the cache.
  std::string refusal_;
  std::uint32_t rebuilding_ = 0;
  std::vector<Keyed> keyed_;
};

}  // namespace wavelift
