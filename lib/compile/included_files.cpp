#include "compile/included_files.hpp"

#include <set>

#include "types/type_text.hpp"

namespace cuvarargs::lib {
namespace {

class include_search {
 public:
  explicit include_search(const std::vector<fs::path>& folders) : folders_(folders) {}

  // `home` is the text's folder. False if a macro names an included file.
  bool follow(std::string_view text, const fs::path& home) {
    constexpr std::string_view word = "include";
    for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
      std::string_view before = text.substr(0, at);
      before = trimmed(before.substr(before.rfind('\n') + 1));
      std::string_view after = text.substr(at + word.size());
      after = after.substr(0, after.find('\n'));
      take_prefix(after, "_next");
      after = trimmed(after);
      if (before != "#" && !(take_suffix(before, "__has_") && take_prefix(after, "("))) continue;
      const size_t end = after.find(take_prefix(after, "<")    ? '>'
                                    : take_prefix(after, "\"") ? '"'
                                                               : '\n');
      if (end == std::string_view::npos || !follow_file(after.substr(0, end), home)) return false;
    }
    return true;
  }

  std::string description;

 private:
  bool follow_file(const fs::path& name, const fs::path& home) {
    std::vector<fs::path> places = folders_;
    places.push_back(home);
    for (const fs::path& folder : places) {
      std::error_code missing;
      const fs::path path = folder / name;
      const fs::path real = fs::canonical(path, missing);
      if (missing || !seen_.insert(real).second) continue;
      const std::string text = read_file(path).value_or("");
      description += fmt::format("{} {:x}\n", path.string(), std::hash<std::string>{}(text));
      if (!follow(text, path.parent_path())) return false;
    }
    return true;
  }

  const std::vector<fs::path>& folders_;
  std::set<fs::path> seen_;
};

}  // namespace

std::optional<std::string> describe_included_files(
    const std::string& source, const std::map<std::string, std::string>& headers,
    const std::vector<fs::path>& folders) {
  include_search search{folders};
  bool is_complete = search.follow(source, ".");
  for (const auto& [name, text] : headers)
    is_complete = is_complete && search.follow(text, fs::path{"./" + name}.parent_path());
  if (!is_complete) return std::nullopt;
  return search.description;
}

}  // namespace cuvarargs::lib
