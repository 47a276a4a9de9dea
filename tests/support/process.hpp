#pragma once

#include <cstdio>
#include <string>

// What a shell command prints on stdout and stderr, and then its status if that is not 0.
inline std::string output_of(const std::string& command) {
  std::string output;
  FILE* pipe = popen((command + " 2>&1").c_str(), "r");
  for (int character = 0; (character = std::fgetc(pipe)) != EOF;)
    output += static_cast<char>(character);
  const int status = pclose(pipe);
  return status == 0 ? output : output + "status " + std::to_string(status);
}
