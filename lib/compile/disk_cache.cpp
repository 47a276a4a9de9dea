#include "compile/disk_cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <cstring>
#include <cuvarargs/format/tuning.hpp>
#include <tuple>

#include "types/failure.hpp"

namespace cuvarargs::lib {
namespace {

// An entry is fields, each behind its size, with the key first; and then a hash of all that.

u64 hash_of(std::string_view bytes) { return std::hash<std::string_view>{}(bytes); }

void put_word(std::string& entry, u64 word) {
  entry.append(reinterpret_cast<const char*>(&word), sizeof word);
}

u64 word_at(std::string_view bytes) {
  u64 word = 0;
  bytes.copy(reinterpret_cast<char*>(&word), sizeof word);
  return word;
}

std::uintmax_t size_limit() {
  const std::string setting = environment("CUVARARGS_CACHE_BYTES");
  std::uintmax_t limit = tuning::disk_cache_bytes;
  const char* end = setting.data() + setting.size();
  const std::from_chars_result read = std::from_chars(setting.data(), end, limit);
  if (!setting.empty() && (read.ptr != end || read.ec != std::errc{})) {
    fail(CUVARARGS_INVALID_ARGUMENT, "CUVARARGS_CACHE_BYTES is {:?}, which is no number of bytes",
         setting);
  }
  return limit;
}

// Whoever else could write there could run code in this process's kernels.
bool is_private(const fs::path& folder) {
  struct stat facts{};
  return stat(folder.c_str(), &facts) == 0 && facts.st_uid == geteuid() &&
         (facts.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

}  // namespace

disk_cache::disk_cache(bool is_wanted) {
  if (!is_wanted) return;
  limit_ = size_limit();
  fs::path home = environment("XDG_CACHE_HOME");
  if (!home.is_absolute()) home = fs::path{environment("HOME")} / ".cache";
  if (limit_ == 0 || !home.is_absolute()) return;
  const fs::path folder = home / "cuvarargs" / "programs";
  std::error_code ignored;
  fs::create_directories(folder.parent_path(), ignored);
  mkdir(folder.c_str(), S_IRWXU);
  if (is_private(folder)) folder_ = folder;
}

fs::path disk_cache::path_of(const std::string& key) const {
  return folder_ / fmt::format("{:016x}", hash_of(key));
}

std::optional<disk_cache::fields> disk_cache::find(const std::string& key) const {
  const std::optional<std::string> entry = folder_.empty() ? std::nullopt : read_file(path_of(key));
  if (!entry || entry->size() < sizeof(u64)) return std::nullopt;
  std::string_view rest{entry->data(), entry->size() - sizeof(u64)};
  if (word_at(std::string_view{*entry}.substr(rest.size())) != hash_of(rest)) return std::nullopt;
  fields found;
  while (rest.size() >= sizeof(u64)) {
    found.emplace_back(rest.substr(sizeof(u64), word_at(rest)));
    rest.remove_prefix(sizeof(u64) + found.back().size());
  }
  if (found.empty() || found.front() != key) return std::nullopt;
  found.erase(found.begin());
  utimensat(AT_FDCWD, path_of(key).c_str(), nullptr, 0);
  return found;
}

void disk_cache::store(const std::string& key, const fields& value) const {
  if (folder_.empty()) return;
  std::string entry;
  const auto put = [&](const std::string& field) { put_word(entry, field.size()), entry += field; };
  put(key);
  std::for_each(value.begin(), value.end(), put);
  put_word(entry, hash_of(entry));

  // It gets its name only once it is whole.
  std::string draft = folder_ / "draft-XXXXXX";
  const int file = mkostemp(draft.data(), O_CLOEXEC);
  if (file < 0) return;
  const bool is_whole =
      write(file, entry.data(), entry.size()) == static_cast<ssize_t>(entry.size());
  close(file);
  if (!is_whole || std::rename(draft.c_str(), path_of(key).c_str()) != 0) unlink(draft.c_str());
  prune();
}

void disk_cache::prune() const {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> entries;
  std::error_code failure;
  for (fs::directory_iterator each{folder_, failure}; each != fs::directory_iterator{};
       each.increment(failure)) {
    const std::uintmax_t size = each->file_size(failure);
    if (!failure) entries.emplace_back(each->last_write_time(failure), size, each->path());
  }
  std::sort(entries.rbegin(), entries.rend());
  std::uintmax_t total = 0;
  for (const auto& [time, size, path] : entries) {
    total += size;
    if (total > limit_) fs::remove(path, failure);
  }
}

}  // namespace cuvarargs::lib
