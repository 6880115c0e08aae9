// Runs the rows of a draw program. src/host/draw/program.ts says what each operation does.
// SPDX-License-Identifier: MIT
#pragma once

#include <cstdlib>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "../wavelift.h"

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "wavelift needs a little-endian host"
#endif

namespace wavelift {

using Draw = wavelift_draw;
using Module = wavelift_module;
using Binding = wavelift_binding;
using Image = wavelift_image;
using Sampler = wavelift_sampler;
using Verdict = wavelift_verdict;

// The bytes are no program, or one of a wavelift that is too new for this kit.
struct BadProgram : std::runtime_error {
  BadProgram() : std::runtime_error("the draw program is damaged, or needs a newer kit") {}
};

namespace detail {

using u32 = std::uint32_t;
using u64 = std::uint64_t;

inline constexpr u32 kit_revision = 1;
inline constexpr u64 missing = ~u64{0}, address_mask = (u64{1} << 48) - 1;
inline constexpr u32 most_run_words = 256, descriptor_words = 8, record_words = 20;
inline constexpr u32 resident_words[2] = {8, 4};
static_assert(sizeof(Image) == 4 * (2 + descriptor_words + record_words) && sizeof(Sampler) == sizeof(Image));

// clang-format off
enum class Op : std::uint8_t {
  add, sub, mul, bit_and, bit_or, bit_xor, shl, shr, sar, least, greatest, less, equal, plus, times, round_down,
  field, select, or_else, look_up, address, to_float,
  user_data, load, load_all, resident, resident_count, bank, host,
  get, put, put_wide, call, jump_unless, need, expect, apart, allocation,
  count
};
// clang-format on

enum class NoteKind { subject, stale, misfit, other_code, fault };

inline bool within(u64 start, u64 count, u64 limit) { return start <= limit && count <= limit - start; }

// Zeros that cost no memory until they are written.
using Zeros = std::unique_ptr<void, void (*)(void*)>;
inline Zeros zeros(std::size_t bytes) {
  Zeros block(std::calloc(bytes + 1, 1), [](void* memory) { std::free(memory); });
  if (!block) throw std::bad_alloc();
  return block;
}

class Numbers {
public:
  explicit Numbers(std::string_view bytes) : rest_(bytes) {}

  u64 wide() {
    u64 number = 0;
    for (int shift = 0; shift < 63 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
      number |= u64{byte & 0x7fu} << shift;
      if (byte < 0x80) return number;
    }
    throw BadProgram();
  }

  u32 below(u64 limit) {
    const u64 number = wide();
    if (number >= limit) throw BadProgram();
    return static_cast<u32>(number);
  }

  u32 word() { return below(u64{1} << 32); }
  // Each item of a list takes a byte at least.
  u32 length() { return below(rest_.size()); }

  std::string_view blob() {
    const std::size_t size = length();
    if (size > rest_.size()) throw BadProgram();
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }

private:
  std::string_view rest_;
};

struct Row {
  u32 op : 8, note : 24;
  u32 d, a, b, c;
};

// What a routine gave for some words. Decoding a descriptor takes several times as long as finding it here.
struct Remembered {
  u32 count_plus_one, words[descriptor_words], record[record_words];
};
inline constexpr u32 remembered_bits = 12;

// Every number of a register is checked here. Whatever a register holds is checked where it is used.
struct Routine {
  u32 output_words;
  u64 repeats;
  std::vector<u64> registers;
  std::vector<u32> lists;
  std::vector<Row> rows;
  std::vector<std::pair<NoteKind, u32>> notes;
  std::string text_bytes;
  Zeros memory{nullptr, nullptr};

  Routine(std::string_view bytes, bool is_callee) {
    Numbers in(bytes);
    output_words = in.below(is_callee ? record_words + 1 : 1u << 28);
    repeats = in.wide();
    if (is_callee) repeats = 0;
    registers.resize(in.length());
    for (u64& value : registers) value = in.wide();
    lists.resize(in.length());
    for (u32& entry : lists) entry = in.below(registers.size());
    rows.resize(in.length() / 6);
    for (Row& row : rows) {
      row.op = in.below(static_cast<u32>(Op::count)) & 0xff;
      row.note = in.below(1u << 24) & 0xffffff;
      for (u32* operand : {&row.d, &row.a, &row.b, &row.c}) *operand = in.below(registers.size());
    }
    std::vector<u32> starts(in.length());
    for (u32& start : starts) {
      start = static_cast<u32>(text_bytes.size());
      text_bytes.append(in.blob()).push_back('\0');
    }
    notes.resize(in.length());
    for (auto& [kind, text] : notes) {
      kind = static_cast<NoteKind>(in.below(static_cast<u32>(NoteKind::fault) + 1));
      text = starts[in.below(starts.size())];
    }
    for (const Row& row : rows) {
      if (row.note > notes.size() || (is_callee && static_cast<Op>(row.op) == Op::call)) throw BadProgram();
    }
    if (is_callee) memory = zeros(sizeof(Remembered) << remembered_bits);
  }

  const char* text_of(const Row& row) const { return row.note ? text_bytes.c_str() + notes[row.note - 1].second : ""; }
};

struct Run {
  const Draw& draw;
  const std::vector<std::shared_ptr<Routine>>& callees;
  Verdict verdict = WAVELIFT_FITS;
  const char* why = "";

  // The worst verdict counts, and among equals the first.
  void judge(Verdict found, const char* text) {
    if (found <= verdict) return;
    verdict = found;
    why = text;
  }

  bool damaged() {
    judge(WAVELIFT_DAMAGED, "the draw program is damaged");
    return false;
  }

  bool read(u64 address, void* bytes, std::size_t size) const {
    return address <= address_mask + 1 - size && draw.memory.read &&
           draw.memory.read(draw.memory.context, address, bytes, size);
  }

  void load(u64* to, u64 address, u64 count, bool piecemeal) const {
    u32 words[most_run_words];
    if (read(address, words, 4 * count)) {
      for (u64 i = 0; i < count; ++i) to[i] = words[i];
      return;
    }
    piecemeal = piecemeal && count > 1 && address != missing;
    for (u64 i = 0; i < count; ++i)
      to[i] = piecemeal && read((address + 4 * i) & address_mask, words, 4) ? words[0] : missing;
  }

  bool call(Routine& callee, const u64* from, const u32* list, u32 count, char* output, const char* subject) {
    u32 words[descriptor_words] = {};
    u64 lacks = 0, hash = 0;
    for (u32 i = 0; i < count; ++i) {
      const u64 word = from[list[i]];
      words[i] = static_cast<u32>(word);
      lacks |= word;
      hash = (hash << 23 | hash >> 41) + word;
    }
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
    Remembered& known = static_cast<Remembered*>(callee.memory.get())[hash >> (64 - remembered_bits)];
    if (lacks != missing && known.count_plus_one == count + 1 && std::memcmp(known.words, words, sizeof words) == 0) {
      std::memcpy(output, known.record, sizeof known.record);
      return true;
    }
    for (u32 i = 0; i < count; ++i) callee.registers[i] = from[list[i]];
    Run inner{draw, callees};
    const bool goes_on = inner.run(callee, output);
    judge(inner.verdict, subject);
    if (lacks == missing || inner.verdict != WAVELIFT_FITS) return goes_on;
    known.count_plus_one = count + 1;
    std::memcpy(known.words, words, sizeof words);
    std::memcpy(known.record, output, sizeof known.record);
    return true;
  }

  // False where it stopped early.
  bool run(Routine& routine, char* output) {
    u64* const r = routine.registers.data();
    const u32* const lists = routine.lists.data();
    const u64 size = routine.registers.size(), list_size = routine.lists.size(), output_words = routine.output_words;
    const Row *const first = routine.rows.data(), *const end = first + routine.rows.size();
    u64 repeats = routine.repeats < UINT32_MAX ? routine.repeats : UINT32_MAX;
    for (const Row* next = first; next != end;) {
      const Row& row = *next++;
      const u64 a = r[row.a], b = r[row.b];
      const u32 x = static_cast<u32>(a), y = static_cast<u32>(b);
      const u64& c = r[row.c];
      u64& d = r[row.d];
      const auto give = [&](u64 value) { d = value | (0 - ((a | b) >> 63)); };
      const auto fills_run = [&] { return c <= most_run_words && within(row.d, c, size); };
      // A case that passes goes on with `continue`, and one that raises its note with `break`.
      switch (static_cast<Op>(row.op)) {
        case Op::add: give(x + y); continue;
        case Op::sub: give(x - y); continue;
        case Op::mul: give(x * y); continue;
        case Op::bit_and: give(x & y); continue;
        case Op::bit_or: give(x | y); continue;
        case Op::bit_xor: give(x ^ y); continue;
        case Op::shl: give(x << (y & 31)); continue;
        case Op::shr: give(x >> (y & 31)); continue;
        case Op::sar: give(static_cast<u32>(static_cast<std::int32_t>(x) >> (y & 31))); continue;
        case Op::least: give(a < b ? a : b); continue;
        case Op::greatest: give(a < b ? b : a); continue;
        case Op::less: give(a < b); continue;
        case Op::equal: give(a == b); continue;
        case Op::plus: give(a + b); continue;
        case Op::times: give(a * b); continue;
        case Op::round_down: give(b & (b - 1) ? a - a % b : a & (0 - b)); continue;
        case Op::field: give(x >> (y & 31) & c); continue;
        case Op::select: d = c == missing ? missing : c ? a : b; continue;
        case Op::or_else: d = a == missing ? b : a; continue;
        case Op::address: give(((b << 32) + a + c) & address_mask); continue;
        case Op::look_up:
          if (b >= size || c >= size - b) return damaged();
          give(r[b + (a < c ? a : c)]);
          continue;
        case Op::to_float: {
          const float value = static_cast<float>(static_cast<std::int32_t>(x)) / static_cast<float>(y ? y : 1);
          u32 bits;
          std::memcpy(&bits, &value, 4);
          give(bits);
          continue;
        }
        case Op::user_data:
          if (!fills_run()) return damaged();
          for (u64 i = 0, count = c; i < count; ++i)
            (&d)[i] = x + i < draw.user_data_count ? draw.user_data[x + i] : missing;
          continue;
        case Op::load:
        case Op::load_all:
          if (!fills_run()) return damaged();
          load(&d, a, c, static_cast<Op>(row.op) == Op::load);
          continue;
        case Op::resident: {
          if (!fills_run()) return damaged();
          const u64 kind = b != 0, stride = resident_words[kind];
          const u32* words =
              draw.resident[kind] && a < draw.resident_count[kind] ? draw.resident[kind] + a * stride : nullptr;
          for (u64 i = 0, count = c; i < count; ++i) (&d)[i] = !words ? missing : i < stride ? words[i] : 0;
          continue;
        }
        case Op::resident_count: d = draw.resident[b != 0] ? draw.resident_count[b != 0] : missing; continue;
        case Op::bank: {
          u32 word = 0;
          const bool is_there = b < draw.bank_count && within(a, 4, draw.banks[b].size);
          if (is_there) std::memcpy(&word, static_cast<const char*>(draw.banks[b].data) + a, 4);
          d = is_there ? word : missing;
          continue;
        }
        case Op::host:
          d = missing;
          if (a < WAVELIFT_MOST_VALUES) {
            if (draw.given >> a & 1) d = static_cast<u32>(draw.values[a] >> (b ? 32 : 0));
          } else if (draw.fixed && a - WAVELIFT_MOST_VALUES < sizeof *draw.fixed / 4) {
            u32 word;
            std::memcpy(&word, reinterpret_cast<const char*>(draw.fixed) + 4 * (a - WAVELIFT_MOST_VALUES), 4);
            d = word;
          }
          continue;
        case Op::get: {
          if (a >= output_words) return damaged();
          u32 word;
          std::memcpy(&word, output + 4 * a, 4);
          d = word;
          continue;
        }
        case Op::put: {
          if (!within(a, b, list_size) || !within(c, b, output_words)) return damaged();
          char* const to = output + 4 * c;
          u64 lacks = 0;
          for (u64 i = 0; i < b; ++i) {
            const u64 value = r[lists[a + i]];
            const u32 word = value == missing ? 0 : static_cast<u32>(value);
            std::memcpy(to + 4 * i, &word, 4);
            lacks |= value;
          }
          if (lacks == missing) break;
          continue;
        }
        case Op::put_wide:
          if (!within(c, 2, output_words)) return damaged();
          std::memcpy(output + 4 * c, &a, 8);
          continue;
        case Op::call:
          if (d >= callees.size() || b > descriptor_words || b > callees[d]->registers.size()) return damaged();
          if (!within(a, b, list_size) || !within(c, record_words, output_words)) return damaged();
          if (!call(*callees[d], r, lists + a, y, output + 4 * c, routine.text_of(row))) return false;
          continue;
        case Op::jump_unless: {
          if (a != 0 && a != missing) continue;
          const u64 here = static_cast<u64>(next - first), back = b < here ? here - b : 0;
          if (b > routine.rows.size() || back > repeats) return damaged();
          repeats -= back;
          next = first + b;
          continue;
        }
        case Op::need: {
          if (!within(a, b, list_size)) return damaged();
          u64 lacks = 0;
          for (u64 i = 0; i < b; ++i) lacks |= r[lists[a + i]];
          if (lacks == missing) break;
          continue;
        }
        case Op::expect:
          if (a == missing || (x & y) != c) break;
          continue;
        case Op::apart:
          if ((a < c ? c : a) < (b < d ? b : d)) break;
          continue;
        case Op::allocation: {
          if (!within(row.d, 2, size)) return damaged();
          u64 start = 0, length = 0;
          const wavelift_memory& memory = draw.memory;
          const bool is_known =
              a != missing && memory.find_allocation && memory.find_allocation(memory.context, a, &start, &length);
          (&d)[0] = a == missing ? missing : is_known ? start : 0;
          (&d)[1] = a == missing ? missing : is_known ? start + length : address_mask + 1;
          continue;
        }
        case Op::count: continue;
      }
      const NoteKind kind = row.note ? routine.notes[row.note - 1].first : NoteKind::subject;
      if (kind == NoteKind::subject) continue;
      judge(kind == NoteKind::fault ? WAVELIFT_FAULT : WAVELIFT_STALE, routine.text_of(row));
      if (kind == NoteKind::fault || kind == NoteKind::other_code) return false;
    }
    return true;
  }
};

}  // namespace detail
}  // namespace wavelift
