// A draw program as the host holds it: loaded from the bytes of src/host/draw/encode.ts, with its bindings.
// SPDX-License-Identifier: MIT
#pragma once

#include <map>

#include "resolver.hpp"

namespace wavelift {

// The routines that decode descriptors, with what they remember. Programs that share them must share a thread too.
using Decoders = std::map<std::string, std::shared_ptr<detail::Routine>, std::less<>>;

// The work of a draw for one module.
class Program {
public:
  // `bytes` are one of a Result's `programs`. Throws BadProgram.
  explicit Program(std::string_view bytes, Decoders* shared = nullptr) {
    detail::Numbers in(bytes);
    if (in.word() != detail::kit_revision) throw BadProgram();
    module_.stage = in.below(WAVELIFT_FRAGMENT + 1);
    for (auto* field : {&module_.shader, &module_.subgroup_size, module_.workgroup_size, module_.workgroup_size + 1,
                        module_.workgroup_size + 2, &module_.needs, &module_.push_offset}) {
      *field = in.word();
    }
    const std::size_t push_words = in.word(), push_at = in.word();
    const std::string_view entry = in.blob();
    entry_.assign(entry.begin(), entry.end());
    entry_.push_back('\0');
    callees_.resize(in.length());
    for (auto& callee : callees_) callee = decoder(in.blob(), shared);
    main_ = std::make_unique<detail::Routine>(in.blob(), false);
    output_ = detail::zeros(std::size_t{4} * main_->output_words);
    bindings_.resize(in.length());
    for (Binding& binding : bindings_) read_binding(in, binding);
    module_.entry = entry_.data();
    module_.push_constants = {output_at(push_at, push_words), 4 * push_words};
    module_.bindings = bindings_.data();
    module_.binding_count = static_cast<std::uint32_t>(bindings_.size());
  }

  // Its pointers last as long as the program, also across a move.
  const Module& module() const { return module_; }

  // Fills what `module()` points to. It allocates nothing.
  Verdict resolve(const Draw& draw) {
    detail::Run run{draw, callees_};
    run.run(*main_, static_cast<char*>(output_.get()));
    for (const auto& [range, room] : filled_) {
      if (range->size > room) run.damaged();
    }
    why_ = run.why;
    return run.verdict;
  }

  // Why the last draw did not fit.
  const char* why() const { return why_; }

private:
  static std::shared_ptr<detail::Routine> decoder(std::string_view bytes, Decoders* shared) {
    if (!shared) return std::make_shared<detail::Routine>(bytes, true);
    const auto known = shared->find(bytes);
    return (known != shared->end() ? known : shared->emplace(bytes, decoder(bytes, nullptr)).first)->second;
  }

  void* output_at(std::uint64_t at, std::uint64_t words) const {
    if (at % 2 != 0 || !detail::within(at, words, main_->output_words)) throw BadProgram();
    return static_cast<char*>(output_.get()) + 4 * at;
  }

  void read_binding(detail::Numbers& in, Binding& binding) {
    binding.type = in.below(WAVELIFT_VERTEX_BUFFER + 1);
    binding.source = in.below(WAVELIFT_COUNTERS + 1);
    for (auto* field :
         {&binding.set, &binding.binding, &binding.count, &binding.flags, &binding.bank, &binding.block_size}) {
      *field = in.word();
    }
    binding.shape = in.below(WAVELIFT_TEXEL_BUFFER + 1);
    binding.texel_type = in.below(WAVELIFT_SINT + 1);
    binding.format = in.word();
    binding.level = in.word();
    binding.scaled_mask = in.word();
    const std::uint64_t at = in.word(), bytes_at = in.word();
    const bool has_elements = binding.type >= WAVELIFT_SAMPLED_IMAGE && binding.type <= WAVELIFT_SAMPLER;
    if ((binding.source == WAVELIFT_DESCRIPTORS) != has_elements) throw BadProgram();
    if (binding.source >= WAVELIFT_WORK) return;
    if (binding.source == WAVELIFT_DESCRIPTORS) {
      const void* elements = output_at(at, std::uint64_t{binding.count} * sizeof(Image) / 4);
      if (binding.type == WAVELIFT_SAMPLER) binding.samplers = static_cast<const Sampler*>(elements);
      else binding.images = static_cast<const Image*>(elements);
      return;
    }
    auto* const range = static_cast<wavelift_range*>(output_at(at, sizeof(wavelift_range) / 4));
    *range = {0, binding.source == WAVELIFT_BYTES ? 0 : WAVELIFT_UNKNOWN_SIZE, WAVELIFT_UNKNOWN_SIZE};
    binding.range = range;
    if (binding.source != WAVELIFT_BYTES) return;
    binding.bytes = output_at(bytes_at, 0);
    filled_.emplace_back(range, 4 * (main_->output_words - bytes_at));
  }

  Module module_{};
  std::vector<char> entry_;
  std::vector<Binding> bindings_;
  std::vector<std::shared_ptr<detail::Routine>> callees_;
  std::unique_ptr<detail::Routine> main_;
  detail::Zeros output_{nullptr, nullptr};
  // The buffers that the program fills, each with the bytes that there is room for.
  std::vector<std::pair<const wavelift_range*, std::uint64_t>> filled_;
  const char* why_ = "";
};

}  // namespace wavelift
