#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>

namespace cuvarargs::lib {

namespace fs = std::filesystem;

// Nothing unless it is a file that can be read.
inline std::optional<std::string> read_file(const fs::path& path) {
  std::error_code failure;
  const std::uintmax_t size = fs::file_size(path, failure);
  if (failure) return std::nullopt;
  std::string bytes(size, '\0');
  std::ifstream file{path, std::ios::binary};
  if (!file.read(bytes.data(), static_cast<std::streamsize>(size))) return std::nullopt;
  return bytes;
}

// Empty if it is not set.
inline std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace cuvarargs::lib
