#include "types/class_names.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <cuvarargs/format/type_name.hpp>
#include <memory>
#include <mutex>
#include <unordered_map>

namespace cuvarargs::lib {
namespace {

struct known_class {
  std::vector<std::string> names;
  u32 alignment = 0;
};

struct registry {
  std::mutex mutex;
  std::unordered_map<u64, known_class> classes;
};

// Never destroyed: programs may still fail, and so need names, while they exit.
registry& known() {
  static auto* instance = new registry;
  return *instance;
}

known_class look_up(u64 type) {
  const std::lock_guard lock{known().mutex};
  const auto found = known().classes.find(type);
  return found == known().classes.end() ? known_class{} : found->second;
}

}  // namespace

void register_class(u64 type, std::string_view name, u32 alignment) {
  const std::string plain = plain_class_name(name);
  const std::lock_guard lock{known().mutex};
  known_class& entry = known().classes[type];
  entry.alignment = std::max(entry.alignment, alignment);
  if (std::find(entry.names.begin(), entry.names.end(), plain) == entry.names.end()) {
    entry.names.push_back(plain);
  }
}

std::vector<std::string> class_names(u64 type) { return look_up(type).names; }

u32 class_alignment(u64 type) { return look_up(type).alignment; }

std::string demangled(const char* mangled) {
  const std::unique_ptr<char, decltype(&std::free)> name{
      abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), std::free};
  return name ? name.get() : "";
}

std::string plain_class_name(std::string_view name) {
  constexpr std::string_view anonymous = "(anonymous namespace)";
  std::string plain;
  while (!name.empty()) {
    const size_t length = name.substr(0, anonymous.size()) == anonymous
                              ? anonymous.size()
                              : std::min(name.find_first_of(":<>,( "), name.size());
    if (name.substr(length, 2) == "::" && (length != 0 || plain.empty()) &&
        is_dropped_scope({&name.front(), length})) {
      name.remove_prefix(length + 2);
    } else {
      plain += name.substr(0, length + 1);
      name.remove_prefix(std::min(length + 1, name.size()));
    }
  }
  return plain;
}

}  // namespace cuvarargs::lib
