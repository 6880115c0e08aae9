// The host's kit, in C++17 and headers alone. See docs/guide.md and docs/kit.md.
// SPDX-License-Identifier: MIT
//
//   wavelift::Cache cache({{"wavelift", "serve"}, "shaders"});
//   const wavelift::Lookup found = cache.find({code_hash, registers_hash}, draw, [&] {
//     return wavelift::Source{code, options_as_json()};
//   });
//   if (found.status == WAVELIFT_READY) bind(found.variant->modules[0]);
//
// An object is for one thread at a time. It starts no thread, and calls back only inside the calls that are made on it.
#pragma once

#include "wavelift/cache.hpp"
#include "wavelift/client.hpp"
#include "wavelift/program.hpp"
