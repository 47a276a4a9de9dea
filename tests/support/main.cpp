// doctest's main, reporting in TAP so that Meson sees each case.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdio>

// A suite that needs a GPU defines this, and gives the reason to skip or null.
[[gnu::weak]] const char* reason_to_skip() { return nullptr; }

namespace {

const char* skipping = nullptr;

struct tap_listener : doctest::ConsoleReporter {
  explicit tap_listener(const doctest::ContextOptions& options)
      : ConsoleReporter(options, std::cerr) {}

  void test_run_start() override {}
  void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
    ConsoleReporter::test_case_end(stats);
    const bool passed = stats.testCaseSuccess && stats.numAssertsCurrentTest > 0;
    std::printf("%s %d - %s%s\n", passed || skipped_itself ? "ok" : "not ok", ++count, tc->m_name,
                skipped_itself ? " # SKIP" : "");
    std::fflush(stdout);
    skipped_itself = false;
  }
  // A case skips itself with MESSAGE("skipped: why") before it asserts anything.
  void log_message(const doctest::MessageData& message) override {
    ConsoleReporter::log_message(message);
    skipped_itself = std::string{message.m_string.c_str()}.rfind("skipped:", 0) == 0;
  }
  void test_case_skipped(const doctest::TestCaseData& test) override {
    if (skipping != nullptr) std::printf("ok %d - %s # SKIP %s\n", ++count, test.m_name, skipping);
  }
  void test_run_end(const doctest::TestRunStats& /*stats*/) override {
    std::printf("1..%d\n", count);
  }

  int count = 0;
  bool skipped_itself = false;
};

REGISTER_REPORTER("tap", 0, tap_listener);

}  // namespace

int main(int argc, char** argv) {
  doctest::Context context{argc, argv};
  context.addFilter("reporters", "tap");
  skipping = reason_to_skip();
  if (skipping != nullptr) context.addFilter("test-case-exclude", "*");
  return context.run();
}
