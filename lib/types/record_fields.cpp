#include "types/record_fields.hpp"

#include <mutex>
#include <unordered_map>

namespace cuvarargs::lib {
namespace {

std::mutex mutex;

// Never destroyed: programs may still fail, and so need names, while they exit.
std::unordered_map<u64, known_record>& records() {
  static auto* all = new std::unordered_map<u64, known_record>;
  return *all;
}

}  // namespace

void register_record(std::string name, const field_table& fields) {
  const u64 type = fields.record_type();
  const std::lock_guard lock{mutex};
  const auto found = records().find(type);
  if (found != records().end() && (name.empty() || !found->second.name.empty())) return;
  records()[type] = {std::move(name),
                     {fields.names.begin(), fields.names.end()},
                     {fields.types, fields.types + fields.count}};
}

std::optional<known_record> find_record(u64 type) {
  const std::lock_guard lock{mutex};
  const auto found = records().find(type);
  return found == records().end() ? std::nullopt : std::optional{found->second};
}

}  // namespace cuvarargs::lib
