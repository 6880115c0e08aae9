// Drives the kit for its tests and benchmarks. It runs a script of frames, whose first field names a step, and prints a
// line of JSON for each. driver.ts writes the scripts.
#include <wavelift.hpp>

#include <cstdio>
#include <random>

namespace {
std::uint64_t allocations = 0;
}

[[gnu::noinline]] void* operator new(std::size_t size) {
  ++allocations;
  if (void* memory = std::malloc(size + 1)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

namespace {

using namespace wavelift;
using detail::Fact;
using detail::Frame;
using detail::u32;
using detail::u64;
using Clock = std::chrono::steady_clock;

double ms_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

struct Json {
  std::string text;

  Json(std::string json = "null") : text(std::move(json)) {}
  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  Json(Number number) {
    char digits[32];
    std::snprintf(digits, sizeof digits, "%.17g", static_cast<double>(number));
    text = digits;
  }
};

Json list(const std::vector<Json>& items) {
  std::string text = "[";
  for (const Json& item : items) (text += text.size() > 1 ? "," : "") += item.text;
  return text + "]";
}

Json object(std::initializer_list<std::pair<const char*, Json>> fields) {
  std::string text = "{";
  for (const auto& [name, value] : fields) ((text += text.size() > 1 ? ",\"" : "\"") += name) += "\":" + value.text;
  return text + "}";
}

Json quoted(std::string_view raw) {
  std::string text = "\"";
  for (const char letter : raw) text += letter == '"' || letter == '\\' || (letter >= 0 && letter < ' ') ? ' ' : letter;
  return text + "\"";
}

Json hex(wavelift_bytes bytes) {
  std::string text;
  for (std::size_t i = 0; i < 2 * bytes.size; ++i)
    text += "0123456789abcdef"[static_cast<const char*>(bytes.data)[i / 2] >> (i % 2 ? 0 : 4) & 15];
  return quoted(text);
}

Json size_of(u64 size) { return size == WAVELIFT_UNKNOWN_SIZE ? Json() : Json(size); }

Json element(const wavelift_descriptor& descriptor, bool is_present, const std::vector<Json>& decoded) {
  const std::vector<Json> words(descriptor.words, descriptor.words + std::min(descriptor.word_count, 8u));
  return object(
      {{"handle", descriptor.handle}, {"words", list(words)}, {"decoded", is_present ? list(decoded) : Json()}});
}

Json described(const Binding& binding) {
  std::vector<Json> elements;
  for (u32 i = 0; binding.images && i < binding.count; ++i) {
    const Image& it = binding.images[i];
    elements.push_back(element(
        it.descriptor, it.present,
        {it.address, it.shape, it.format, it.width, it.height, it.depth, it.base_level, static_cast<int>(it.levels),
         it.base_layer, static_cast<int>(it.layers), it.samples, it.swizzle[0], it.swizzle[1], it.swizzle[2],
         it.swizzle[3], it.tiling, it.pitch, it.row_bytes, it.compressed ? Json(it.metadata) : Json()}));
  }
  for (u32 i = 0; binding.samplers && i < binding.count; ++i) {
    const Sampler& it = binding.samplers[i];
    elements.push_back(element(it.descriptor, it.present,
                               {it.mag_linear, it.min_linear, it.mip_linear, it.wrap[0], it.wrap[1], it.wrap[2],
                                it.compares ? Json(it.compare) : Json(), it.lod_bias, it.min_lod, it.max_lod,
                                it.max_anisotropy, it.border, it.integer_border, it.border_index, it.border_color[0],
                                it.border_color[1], it.border_color[2], it.border_color[3]}));
  }
  const wavelift_range* const range = binding.range;
  const Json contents = binding.source == WAVELIFT_DESCRIPTORS ? list(elements)
                        : binding.source == WAVELIFT_MEMORY
                            ? list({range->address, size_of(range->size), size_of(range->size_hint)})
                        : binding.source == WAVELIFT_BYTES ? hex({binding.bytes, static_cast<std::size_t>(range->size)})
                                                           : list({binding.bank, binding.flags & WAVELIFT_OPTIONAL});
  return list({binding.set, binding.binding, binding.type, binding.source, contents});
}

Json described(const Module& module) {
  std::vector<Json> bindings;
  for (u32 i = 0; i < module.binding_count; ++i) bindings.push_back(described(module.bindings[i]));
  return object(
      {{"pushOffset", module.push_offset}, {"pushed", hex(module.push_constants)}, {"bindings", list(bindings)}});
}

Json described(const Lookup& found) {
  std::vector<Json> code, modules;
  for (u32 i = 0; found.variant && i < found.variant->module_count; ++i) {
    code.push_back(hex(found.variant->modules[i].code));
    modules.push_back(described(found.variant->modules[i]));
  }
  const char* const statuses[] = {"ready", "not yet", "failed"};
  return object({{"status", quoted(statuses[found.status])},
                 {"message", quoted(found.message)},
                 {"code", list(code)},
                 {"modules", list(modules)}});
}

Json described(const Result& result) {
  std::vector<Json> programs;
  for (const std::string& program : result.programs) programs.push_back(hex({program.data(), program.size()}));
  return object({{"status", result.status},
                 {"message", quoted(result.message)},
                 {"roundTrips", result.round_trips},
                 {"code", hex({result.code.data(), result.code.size()})},
                 {"programs", list(programs)},
                 {"stats", result.stats.empty() ? Json() : Json(result.stats)}});
}

// Guest memory and the draws of a pipeline's shaders, made from facts.
struct Guest {
  std::vector<std::pair<u64, std::string_view>> regions;
  std::vector<std::pair<u64, u64>> known_allocations;
  Draw draws[8] = {};
  wavelift_bytes banks[8][18] = {};
  wavelift_fixed fixed[8] = {};
  std::vector<std::vector<u32>> lists;

  void become(std::string_view facts) {
    *this = {};
    for (Draw& draw : draws) draw.memory = {this, read, nullptr, 0};
    detail::all_facts(facts, [&](const Fact& fact, std::string_view bytes) {
      Draw& draw = draws[fact.shader];
      const auto words = [&] {
        return static_cast<u32*>(
            std::memcpy(lists.emplace_back(bytes.size() / 4 + 1).data(), bytes.data(), bytes.size()));
      };
      const auto count = static_cast<u32>(bytes.size() / 4);
      if (fact.kind == Fact::bytes && fact.bank_plus_one == 0) regions.emplace_back(fact.where, bytes);
      else if (fact.kind == Fact::bytes) {
        banks[fact.shader][fact.bank_plus_one - 1] = {bytes.data(), bytes.size()};
        draw.banks = banks[fact.shader];
        draw.bank_count = 18;
      } else if (fact.kind == Fact::user_data) draw.user_data = words(), draw.user_data_count = count;
      else if (fact.kind == Fact::value && fact.where >= WAVELIFT_MOST_VALUES) {
        draw.fixed = &fixed[fact.shader];
        char* const all = reinterpret_cast<char*>(&fixed[fact.shader]);
        std::memcpy(all + 4 * (fact.where - WAVELIFT_MOST_VALUES), bytes.data(), 4);
      } else if (fact.kind == Fact::value)
        wavelift_give(&draw, static_cast<wavelift_value>(fact.where), detail::plain_at<u64>(bytes));
      else if (fact.kind == Fact::resident) {
        draw.resident[fact.where] = words();
        draw.resident_count[fact.where] = count / detail::resident_words[fact.where];
      } else if (fact.kind == Fact::allocation) known_allocations.emplace_back(fact.where, fact.size);
      else
        for (Draw& each : draws) each.memory.find_allocation = find_allocation;
      return true;
    });
  }

  // The regions are in the order of their addresses, and a read may span those that touch.
  static int read(void* context, u64 address, void* bytes, std::size_t size) {
    for (const auto& [start, contents] : static_cast<Guest*>(context)->regions) {
      if (address - start >= contents.size()) continue;
      const std::size_t part = contents.copy(static_cast<char*>(bytes), size, address - start);
      if ((size -= part) == 0) return 1;
      address += part;
      bytes = static_cast<char*>(bytes) + part;
    }
    return 0;
  }

  static int find_allocation(void* context, u64 address, u64* start, u64* size) {
    for (const auto& allocation : static_cast<Guest*>(context)->known_allocations) {
      if (address - allocation.first < allocation.second)
        return *start = allocation.first, *size = allocation.second, 1;
    }
    return 0;
  }
};

class Driver {
public:
  Json step(const Frame& frame) {
    const std::string_view name = frame.field(0);
    const auto number = [&](std::size_t index) { return detail::plain_at(frame.field(index)); };
    if (name == "guest") guest_.become(frame.field(1));
    else if (name == "program") program_.emplace(frame.field(1), &decoders_);
    else if (name == "resolve") return resolve();
    else if (name == "damage") return damage(frame.field(1), number(2));
    else if (name == "source") add_source(frame);
    else if (name == "connect") client_.emplace(starter(frame, 1));
    else if (name == "submit") return submit(number(1), static_cast<int>(number(2)), number(3) != 0);
    else if (name == "derive") return client_->derive(frame.field(1));
    else if (name == "result") return described(client_->wait(number(1)));
    else if (name == "done") return Json(client_->take(number(1)).has_value());
    else if (name == "cancel") client_->cancel(number(1));
    else if (name == "priority") client_->set_priority(number(1), static_cast<int>(number(2)));
    else if (name == "capacity") client_->capacity = number(1);
    else if (name == "idle") idle(number(1));
    else if (name == "clock") return ms_since(start_);
    else if (name == "kill") server_->kill();
    else if (name == "storm") return storm(number(1), number(2));
    else if (name == "open") cache_.emplace(Client(starter(frame, 2)), std::string(frame.field(1)));
    else if (name == "close") cache_.reset();
    else if (name == "find") return described(find(number(1)));
    else if (name == "wait")
      return described(
          cache_->wait({number(1), 0}, guest_.draws, files_of(number(1)), [&] { return sources_.at(number(1)); }));
    else if (name == "forget") cache_->cancel({number(1), 0});
    else if (name == "settle") return settle();
    else if (name == "time") return time(number(1), number(2), number(3), number(4), number(5));
    else throw std::invalid_argument("no such step");
    return {};
  }

private:
  Client::Starter starter(const Frame& frame, std::ptrdiff_t first) {
    return [this, command = std::vector<std::string>(frame.fields.begin() + first, frame.fields.end())] {
      auto process = std::make_unique<Process>(command);
      server_ = process.get();
      return process;
    };
  }

  // The step's fields are its options, and a code and a header for each file.
  void add_source(const Frame& frame) {
    Source& source = sources_.emplace_back(Source{frame.field(2), std::string(frame.field(1)), frame.field(3)});
    for (std::size_t at = 4; at < frame.fields.size(); at += 2)
      source.more.push_back({frame.field(at), frame.field(at + 1)});
  }

  std::size_t files_of(u32 source) const { return 1 + sources_[source].more.size(); }

  Lookup find(u32 source) {
    return cache_->find({source, 0}, guest_.draws, files_of(source), [&] { return sources_[source]; });
  }

  // Without `draws` it is a request as the first release's client made them.
  Request request_for(u32 index, int priority, bool has_draws) {
    const Source& source = sources_.at(index);
    Request request{source.code,   source.options, nullptr,     nullptr,
                    source.header, priority,       source.more, has_draws ? guest_.draws : nullptr};
    if (has_draws) return request;
    request.read_memory = [this](u64 address, void* bytes, std::size_t size) {
      return Guest::read(&guest_, address, bytes, size) != 0;
    };
    request.read_bank = [this](u32 bank, u32 offset, void* bytes, std::size_t size) {
      return bank < 18 && detail::read_bank(guest_.banks[0][bank], offset, bytes, size);
    };
    return request;
  }

  Json submit(u32 source, int priority, bool has_draws) {
    return client_->try_submit(request_for(source, priority, has_draws)).value_or(0);
  }

  void idle(u32 ms) {
    for (const auto start = Clock::now(); ms_since(start) < ms;) client_->poll(10);
  }

  Json resolve() {
    const u64 before = allocations;
    const Verdict verdict = program_->resolve(guest_.draws[0]);
    const u64 made = allocations - before;
    return object({{"verdict", static_cast<int>(verdict)},
                   {"allocations", made},
                   {"why", quoted(program_->why())},
                   {"module", verdict <= WAVELIFT_STALE ? described(program_->module()) : Json()}});
  }

  // Counts the verdicts of changed copies of a program, and last those that do not load. All that a host would read is
  // read.
  Json damage(std::string_view whole, u32 count) {
    std::vector<u32> counts(WAVELIFT_DAMAGED + 2);
    for (u32 turn = 0; turn < count; ++turn) {
      std::string bytes(whole.substr(0, turn % 16 == 0 ? random_() % whole.size() + 1 : whole.size()));
      for (u32 change = 0; change <= turn % 4; ++change) {
        char& byte = bytes[random_() % bytes.size()];
        byte = static_cast<char>(turn % 3 == 0 ? random_() : byte ^ 1 << random_() % 7);
      }
      try {
        Program program(bytes);
        const Verdict verdict = program.resolve(guest_.draws[0]);
        if (verdict == WAVELIFT_FITS && turn % 8 == 1) described(program.module());
        ++counts[verdict];
      } catch (const BadProgram&) {
        ++counts.back();
      }
    }
    return list({counts.begin(), counts.end()});
  }

  // Sends the sources by turns, and gives a hash of each output. Some `kills` results set a timer that kills the
  // server, and one kill in four sets another, which may meet its successor as that starts.
  Json storm(u32 count, u32 kills) {
    std::vector<Client::Ticket> tickets;
    std::vector<Json> outputs;
    std::vector<double> timers;
    while (outputs.size() < count) {
      if (!timers.empty() && ms_since(start_) > timers.back()) {
        server_->kill();
        timers.pop_back();
        if (random_() % 4 == 0) timers.push_back(ms_since(start_) + random_() % 300);
      }
      const auto next = static_cast<u32>(tickets.size());
      const auto ticket =
          next < count ? client_->try_submit(request_for(next % sources_.size(), 0, next % 3 != 0)) : std::nullopt;
      if (ticket) tickets.push_back(*ticket);
      else if (const auto result = client_->take(tickets[outputs.size()])) {
        const std::string all = result->code + result->reflection;
        outputs.push_back(result->ok() ? Json(hash(all.data(), all.size()) >> 12) : quoted(result->message));
        if (random_() % count < kills) timers.push_back(ms_since(start_) + random_() % 20);
      } else client_->poll(1);
    }
    return object({{"restarts", client_->restarts()}, {"outputs", list(outputs)}});
  }

  Json settle() {
    do cache_->poll(5);
    while (cache_->outage().empty() && cache_->counts().pending + cache_->counts().rebuilding > 0);
    const wavelift_cache_counts counts = cache_->counts();
    return object({{"compiles", counts.compiles},
                   {"roundTrips", counts.round_trips},
                   {"restarts", counts.restarts},
                   {"variants", counts.variants}});
  }

  // Looks a shader up for draws in which a word of user data takes `spread` values, `stride` apart. Gives the median of
  // the batches.
  Json time(u32 source, u32 batches, u32 word, u32 spread, u32 stride) {
    constexpr u32 batch = 128;
    std::vector<double> times(batches);
    u32 unused = 0;
    u32& pointer = spread > 1 ? const_cast<u32*>(guest_.draws[0].user_data)[word] : unused;
    const u32 first = pointer;
    const u64 before = allocations;
    u32 misses = 0;
    for (u32 turn = 0, at = 0; turn < batches; ++turn) {
      const auto start = Clock::now();
      for (u32 i = 0; i < batch; ++i, at = at + 1 == spread ? 0 : at + 1) {
        pointer = first + at * stride;
        misses += find(source).status != WAVELIFT_READY;
      }
      times[turn] = ms_since(start);
    }
    pointer = first;
    const u64 made = allocations - before;
    std::sort(times.begin(), times.end());
    return object({{"ns", times[batches / 2] * 1e6 / batch}, {"allocations", made}, {"misses", misses}});
  }

  const Clock::time_point start_ = Clock::now();
  Guest guest_;
  Decoders decoders_;
  std::optional<Program> program_;
  std::vector<Source> sources_;
  std::optional<Client> client_;
  std::optional<Cache> cache_;
  Process* server_ = nullptr;
  std::mt19937 random_{1};
};

}  // namespace

int main(int, char** arguments) {
  std::string script;
  std::FILE* const file = std::fopen(arguments[1], "rb");
  char chunk[1 << 16];
  while (const std::size_t count = std::fread(chunk, 1, sizeof chunk, file)) script.append(chunk, count);
  std::fclose(file);
  Driver driver;
  for (std::string_view rest = script; !rest.empty(); rest.remove_prefix(4 + detail::plain_at(rest))) {
    try {
      std::puts(driver.step(Frame(rest.substr(0, 4 + detail::plain_at(rest)))).text.c_str());
    } catch (const std::exception& error) {
      std::puts(object({{"thrown", quoted(error.what())}}).text.c_str());
    }
  }
}
