// The functions of wavelift.h. A C++ host needs only the headers.
// SPDX-License-Identifier: MIT
#include "wavelift.hpp"

struct wavelift_cache : wavelift::Cache {
  using Cache::Cache;
};

struct wavelift_client : wavelift::Client {
  using Client::Client;
};

struct wavelift_program : wavelift::Program {
  using Program::Program;
};

namespace {

thread_local char last_error[1024];

// No exception leaves for a caller that has none.
template <class Value, class Work>
Value guarded(Value on_failure, Work work) {
  try {
    return work();
  } catch (const std::exception& error) {
    std::strncpy(last_error, error.what(), sizeof last_error - 1);
    return on_failure;
  }
}

std::string_view view_of(wavelift_bytes bytes) { return {static_cast<const char*>(bytes.data), bytes.size}; }

std::vector<std::string> words_of(const char* const* command) {
  if (!command) return wavelift::CacheOptions().command;
  std::vector<std::string> words;
  while (*command) words.emplace_back(*command++);
  return words;
}

wavelift::Source source_of(const wavelift_request& request) {
  if (request.file_count == 0) throw std::invalid_argument("a request needs a file");
  wavelift::Source source{view_of(request.files->code), request.options ? request.options : "{}",
                          view_of(request.files->header)};
  for (std::uint32_t i = 1; i < request.file_count; ++i) {
    source.more.push_back({view_of(request.files[i].code), view_of(request.files[i].header)});
  }
  return source;
}

auto describer(wavelift_describe describe, void* context) {
  return [=] {
    wavelift_request request{};
    describe(context, &request);
    return source_of(request);
  };
}

wavelift::Client::Ticket ticket_of(int64_t ticket) { return static_cast<wavelift::Client::Ticket>(ticket); }

struct OwnedResult : wavelift_result {
  wavelift::Result owned;
  std::vector<wavelift_bytes> parts;

  explicit OwnedResult(wavelift::Result result) : wavelift_result{}, owned(std::move(result)) {
    if (owned.ok() && owned.stages.empty()) owned.stages.push_back(std::move(owned.code));
    const std::size_t count = (std::max)(owned.stages.size(), owned.programs.size());
    for (auto* list : {&owned.stages, &owned.programs}) {
      list->resize(count);
      for (const std::string& part : *list) parts.push_back({part.data(), part.size()});
    }
    static_cast<wavelift_result&>(*this) = {
        owned.status,        owned.message.c_str(), owned.details.c_str(), owned.reflection.c_str(),
        owned.stats.c_str(), parts.data(),          parts.data() + count,  static_cast<uint32_t>(count)};
  }
};

}  // namespace

const char* wavelift_error(void) { return last_error; }

uint64_t wavelift_hash(const void* bytes, size_t size, uint64_t seed) { return wavelift::hash(bytes, size, seed); }

wavelift_cache* wavelift_cache_open(const wavelift_cache_options* given) {
  return guarded<wavelift_cache*>(nullptr, [&] {
    wavelift::CacheOptions options{words_of(given->command), given->folder ? given->folder : "",
                                   given->host ? given->host : ""};
    if (given->limit_mib != 0) options.limit_mib = given->limit_mib;
    if (given->replacements) options.replacements = given->replacements;
    return new wavelift_cache(options);
  });
}

void wavelift_cache_close(wavelift_cache* cache) { delete cache; }

wavelift_lookup wavelift_cache_find(wavelift_cache* cache, wavelift_key key, const wavelift_draw* draws,
                                    uint32_t draw_count, wavelift_describe describe, void* context, int32_t priority) {
  return guarded<wavelift_lookup>({WAVELIFT_FAILED, nullptr, last_error}, [&] {
    return cache->find(key, draws, draw_count, describer(describe, context), priority);
  });
}

wavelift_lookup wavelift_cache_wait(wavelift_cache* cache, wavelift_key key, const wavelift_draw* draws,
                                    uint32_t draw_count, wavelift_describe describe, void* context) {
  return guarded<wavelift_lookup>({WAVELIFT_FAILED, nullptr, last_error},
                                  [&] { return cache->wait(key, draws, draw_count, describer(describe, context)); });
}

int wavelift_cache_cancel(wavelift_cache* cache, wavelift_key key) {
  return guarded(-1, [&] { return cache->cancel(key), 0; });
}

int wavelift_cache_poll(wavelift_cache* cache, int timeout_ms, wavelift_cache_counts* counts) {
  return guarded(-1, [&] {
    cache->poll(timeout_ms);
    if (counts) *counts = cache->counts();
    if (!cache->outage().empty()) throw wavelift::ConnectionError(cache->outage());
    return 0;
  });
}

wavelift_variant* wavelift_cache_variant(wavelift_cache* cache, uint64_t index) {
  return guarded<wavelift_variant*>(nullptr, [&] { return &cache->variant(static_cast<std::size_t>(index)); });
}

wavelift_client* wavelift_client_open(const char* const* command) {
  return guarded<wavelift_client*>(nullptr, [&] { return new wavelift_client(words_of(command)); });
}

void wavelift_client_close(wavelift_client* client) { delete client; }

int64_t wavelift_client_submit(wavelift_client* client, const wavelift_request* request, const wavelift_draw* draws,
                               int32_t priority) {
  return guarded<int64_t>(-1, [&] {
    const wavelift::Source source = source_of(*request);
    return client
        ->try_submit({source.code, source.options, nullptr, nullptr, source.header, priority, source.more, draws})
        .value_or(0);
  });
}

int64_t wavelift_client_derive(wavelift_client* client, const char* reflection) {
  return guarded<int64_t>(-1, [&] { return client->derive(reflection); });
}

int wavelift_client_take(wavelift_client* client, int64_t ticket, int wait, wavelift_result** result) {
  return guarded(-1, [&] {
    std::optional<wavelift::Result> taken = wait ? client->wait(ticket_of(ticket)) : client->take(ticket_of(ticket));
    *result = taken ? new OwnedResult(std::move(*taken)) : nullptr;
    return taken ? 1 : 0;
  });
}

int wavelift_client_cancel(wavelift_client* client, int64_t ticket) {
  return guarded(-1, [&] { return client->cancel(ticket_of(ticket)), 0; });
}

int wavelift_client_set_priority(wavelift_client* client, int64_t ticket, int32_t priority) {
  return guarded(-1, [&] { return client->set_priority(ticket_of(ticket), priority), 0; });
}

void wavelift_result_free(wavelift_result* result) { delete static_cast<OwnedResult*>(result); }

wavelift_program* wavelift_program_load(const void* bytes, size_t size) {
  return guarded<wavelift_program*>(nullptr, [&] { return new wavelift_program(view_of({bytes, size})); });
}

void wavelift_program_free(wavelift_program* program) { delete program; }

const wavelift_module* wavelift_program_module(const wavelift_program* program) { return &program->module(); }

int wavelift_program_resolve(wavelift_program* program, const wavelift_draw* draw, const char** why) {
  const wavelift_verdict verdict = program->resolve(*draw);
  if (why) *why = program->why();
  return verdict;
}
