// What the server is told of the guest, and the answers to its questions. docs/serve.md has the table.
// SPDX-License-Identifier: MIT
#pragma once

#include <functional>
#include <set>

#include "frames.hpp"
#include "resolver.hpp"

namespace wavelift::detail {

inline constexpr u64 page_bytes = 4096;
// How far past a pointer its table is taken to reach.
inline constexpr u32 table_words = 64;

struct Fact {
  enum Kind : std::uint16_t {
    bytes,
    user_data,
    value,
    resident,
    hole,
    allocation,
    knows_allocations,
    scan,
    guess,
    find_allocation
  };
  std::uint16_t kind, shader;
  // 0 for guest memory.
  u32 bank_plus_one;
  u64 where, size;
};

inline void append_fact(std::string& facts, Fact fact, const void* bytes = nullptr) {
  facts += bytes_of(fact);
  if (bytes) facts.append(static_cast<const char*>(bytes), fact.size);
}

// Stops at the first for which `visit` gives false, and says whether there was none.
template <class Visit>
bool all_facts(std::string_view facts, Visit visit) {
  while (!facts.empty()) {
    const Fact fact = plain_at<Fact>(facts);
    const u64 size = fact.kind < Fact::hole ? fact.size : 0;
    if (!within(sizeof fact, size, facts.size())) throw ConnectionError("a fact from wavelift is cut short");
    if (!visit(fact, facts.substr(sizeof fact, size))) return false;
    facts.remove_prefix(sizeof fact + size);
  }
  return true;
}

inline bool read_bank(wavelift_bytes bank, u64 offset, void* bytes, std::size_t size) {
  if (size == 0 || !within(offset, size, bank.size)) return false;
  std::memcpy(bytes, static_cast<const char*>(bank.data) + offset, size);
  return true;
}

// No output depends on the size of a dispatch, or on where it starts.
inline u32 compiled_values(const Draw& draw) {
  return draw.given & ~((2u << WAVELIFT_FIRST_GROUP_Z) - (1u << WAVELIFT_THREADS_X));
}

inline u64 parts_given(const Draw& draw) {
  const u64 optional = u64{draw.resident[0] != nullptr} | u64{draw.resident[1] != nullptr} << 1 |
                       u64{draw.memory.find_allocation != nullptr} << 2;
  return compiled_values(draw) | optional << 28 | u64{draw.user_data_count} << 32;
}

// Whether the draws are still as they were where a compile read them.
inline bool still_hold(std::string_view facts, const Draw* draws, std::size_t count) {
  return all_facts(facts, [&](const Fact& fact, std::string_view bytes) {
    if (fact.shader >= count) return false;
    const Draw& draw = draws[fact.shader];
    const wavelift_memory& memory = draw.memory;
    char now[page_bytes];
    const auto read = [&](u64 where, std::size_t size) {
      if (fact.bank_plus_one == 0) return memory.read && memory.read(memory.context, where, now, size) != 0;
      return fact.bank_plus_one <= draw.bank_count && read_bank(draw.banks[fact.bank_plus_one - 1], where, now, size);
    };
    const auto is = [&](const void* data, std::size_t size) {
      return bytes == std::string_view(static_cast<const char*>(data), size);
    };
    u64 start = 0, size = 0;
    switch (fact.kind) {
      case Fact::bytes: return fact.size <= page_bytes && read(fact.where, fact.size) && is(now, fact.size);
      case Fact::hole: return !read(fact.where, 4) && !read(fact.where + fact.size - 4, 4);
      case Fact::user_data: return fact.where < draw.user_data_count && is(draw.user_data + fact.where, 4);
      case Fact::value: return fact.where < WAVELIFT_MOST_VALUES && is(draw.values + fact.where, 8);
      case Fact::resident:
        return fact.where < 2 && is(draw.resident[fact.where],
                                    std::size_t{4} * resident_words[fact.where] * draw.resident_count[fact.where]);
      case Fact::allocation:
        if (!memory.find_allocation || !memory.find_allocation(memory.context, fact.where, &start, &size)) size = 0;
        return size == fact.size;
      default: return true;
    }
  });
}

// The guest as one request sees it. Whatever changes from draw to draw is copied at the start; memory is read when
// asked for.
class Witness {
public:
  std::function<bool(u64, void*, std::size_t)> read_memory;
  std::function<bool(u32, u32, void*, std::size_t)> read_own_bank;
  // All that the server has been told, which is told again to a new one.
  std::string facts;

  void take(const Draw* draws, std::size_t count) {
    memory_ = draws[0].memory;
    if (memory_.find_allocation) append_fact(facts, {Fact::knows_allocations, 0, 0, 0, 0});
    for (std::uint16_t shader = 0; shader < count; ++shader) {
      const Draw& draw = draws[shader];
      if (draw.user_data)
        append_fact(facts, {Fact::user_data, shader, 0, 0, u64{4} * draw.user_data_count}, draw.user_data);
      for (u32 which = 0; which < WAVELIFT_MOST_VALUES; ++which) {
        if (compiled_values(draw) >> which & 1)
          append_fact(facts, {Fact::value, shader, 0, which, 8}, draw.values + which);
      }
      for (u32 kind = 0; kind < 2; ++kind) {
        const u64 size = u64{4} * resident_words[kind] * draw.resident_count[kind];
        if (draw.resident[kind]) append_fact(facts, {Fact::resident, shader, 0, kind, size}, draw.resident[kind]);
      }
      for (const u32 which : {WAVELIFT_TEXTURE_POOL, WAVELIFT_SAMPLER_POOL}) {
        if (draw.given >> which & 1) guess(draw.values[which]);
      }
      banks_.emplace_back();
      for (u32 bank = 0; bank < draw.bank_count; ++bank) {
        banks_.back().emplace_back(
            std::string_view(static_cast<const char*>(draw.banks[bank].data), draw.banks[bank].size));
        if (draw.banks[bank].size > 0) scan({Fact::scan, shader, bank + 1, 0, page_bytes});
      }
    }
  }

  // Copies the pages of a range, if its start is mapped, and says whether it is.
  bool guess(u64 address, u64 size = 4 * table_words) {
    u32 word;
    if (!read({}, address, &word, 4)) return false;
    if (memory_.find_allocation && located_.insert(address).second) find_allocation(address);
    for (u64 page = address / page_bytes; page * page_bytes < address + size; ++page) {
      if (guessed_.insert(page).second) scan({Fact::scan, 0, 0, page * page_bytes, page_bytes});
    }
    return true;
  }

  // Copies the tables that the user data seems to point to, and those that their first `reach` words do.
  // Some drivers leave out a pointer's `high` half.
  void follow(const u32* words, u32 count, u64 high, u32 reach) {
    for (u32 i = 0; i < count; ++i) {
      for (const u64 half : {i + 1 < count ? u64{words[i + 1] & 0xffff} : 0, high}) {
        const u64 address = half << 32 | words[i];
        if (words[i] % 4 != 0 || address == 0 || !guess(address) || reach == 0) continue;
        std::vector<u32> table(reach);
        u32 mapped = read({}, address, table.data(), 4 * table.size()) ? reach : 0;
        while (mapped < reach && read({}, address + 4 * mapped, &table[mapped], 4)) ++mapped;
        follow(table.data(), mapped, high, 0);
      }
    }
  }

  // Gives the new facts.
  std::string_view answer(std::string_view questions) {
    const std::size_t known = facts.size();
    all_facts(questions, [&](const Fact& question, std::string_view) {
      if (question.kind == Fact::scan) scan(question);
      else if (question.kind == Fact::guess) guess(question.where);
      else if (question.kind == Fact::find_allocation) find_allocation(question.where);
      return true;
    });
    return std::string_view(facts).substr(known);
  }

  // A size of 0 says that the address is in none.
  void find_allocation(u64 address) {
    u64 start = 0, size = 0;
    if (!memory_.find_allocation || !memory_.find_allocation(memory_.context, address, &start, &size))
      start = address, size = 0;
    append_fact(facts, {Fact::allocation, 0, 0, start, size});
  }

  bool read(const Fact& space, u64 where, void* bytes, std::size_t size) const {
    if (space.bank_plus_one == 0) {
      if (!within(where, size, address_mask + 1)) return false;
      return read_memory ? read_memory(where, bytes, size)
                         : memory_.read && memory_.read(memory_.context, where, bytes, size);
    }
    const u32 bank = space.bank_plus_one - 1;
    if (read_own_bank) return read_own_bank(bank, static_cast<u32>(where), bytes, size);
    if (space.shader >= banks_.size() || bank >= banks_[space.shader].size()) return false;
    const std::string& copy = banks_[space.shader][bank];
    return read_bank({copy.data(), copy.size()}, where, bytes, size);
  }

private:
  // Tells of every word in some pages whether it is mapped, and what it holds.
  void scan(const Fact& range) {
    const u64 block = range.bank_plus_one == 0 && memory_.page_size >= 4 && page_bytes % memory_.page_size == 0
                          ? memory_.page_size
                          : 4;
    const u64 step = range.bank_plus_one == 0 && memory_.page_size >= page_bytes ? page_bytes : block;
    char bytes[page_bytes];
    for (u64 page = range.where; page < range.where + range.size; page += page_bytes) {
      const auto tell = [&](bool is_mapped, u64 start, u64 end) {
        const Fact fact{is_mapped ? Fact::bytes : Fact::hole, range.shader, range.bank_plus_one, page + start,
                        end - start};
        if (start < end) append_fact(facts, fact, is_mapped ? bytes + start : nullptr);
      };
      bool is_mapped = read(range, page, bytes, page_bytes);
      u64 start = 0;
      for (u64 at = is_mapped || step == page_bytes ? page_bytes : 0; at < page_bytes; at += step) {
        if (read(range, page + at, bytes + at, step) == is_mapped) continue;
        tell(is_mapped, start, at);
        start = at;
        is_mapped = !is_mapped;
      }
      tell(is_mapped, start, page_bytes);
    }
  }

  wavelift_memory memory_{};
  // By shader, and then by number.
  std::vector<std::vector<std::string>> banks_;
  std::set<u64> guessed_, located_;
};

}  // namespace wavelift::detail
