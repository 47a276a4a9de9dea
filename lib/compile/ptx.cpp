#include "compile/ptx.hpp"

#include <charconv>
#include <map>

#include "types/type_text.hpp"

namespace cuvarargs::lib {
namespace {

constexpr size_t none = std::string_view::npos;

template <typename Use>
void for_each_line(std::string_view text, const Use& use) {
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size() - 1);
    use(trimmed(text.substr(0, end + 1)));
    text.remove_prefix(end + 1);
  }
}

std::optional<u64> number_in(std::string_view operand) {
  i64 value = 0;
  const auto [end, failure] = std::from_chars(operand.begin(), operand.end(), value);
  if (failure != std::errc{} || end != operand.end()) return std::nullopt;
  return static_cast<u64>(value);
}

// Inline assembly may have braces of its own, at the start of a line too.
std::string_view through_closing_brace(std::string_view text) {
  size_t at = 0;
  for (int depth = 0; at != text.size() && (text[at] != '}' || --depth != 0); ++at)
    depth += text[at] == '{' ? 1 : 0;
  return text.substr(0, at);
}

// Of a line such as ".global .align 1 .b8 $str[2] = {120};".
void copy_characters(std::string_view ptx, std::string_view symbol, cuvarargs_fault& fault) {
  const size_t start = ptx.find(fmt::format(" {}[", symbol));
  std::string_view line = start == none ? "" : ptx.substr(start, ptx.find('\n', start) - start);
  line = line.substr(line.find('{') + 1);
  size_t length = 0;
  for (const std::string_view each : split_items(line.substr(0, line.find('}')))) {
    if (length + 1 < sizeof fault.text)
      fault.text[length++] = static_cast<char>(number_in(each).value_or(0));
  }
}

}  // namespace

std::optional<cuvarargs_fault> certain_fault(std::string_view ptx, std::string_view kernel) {
  const size_t start = ptx.find(fmt::format(".entry {}(", kernel));
  if (start == none) return std::nullopt;
  const std::string_view body = through_closing_brace(ptx.substr(start));
  if (body.find("ret;") != none || body.find("exit;") != none) return std::nullopt;

  // What each register or parameter is a copy of. One that is set twice is of no use.
  std::map<std::string_view, std::string_view> copies;
  const auto origin = [&](std::string_view operand) {
    for (int step = 0; step < 8 && copies.count(operand) != 0; ++step) operand = copies[operand];
    return operand;
  };
  std::optional<cuvarargs_fault> found;
  for_each_line(body, [&](std::string_view line) {
    if (found) return;
    if (line.find("record_fault") != none) {
      // Its parameters are the mailbox, the status, index, expected and found, and the text.
      const auto status = number_in(origin("param1"));
      const auto index = number_in(origin("param2"));
      const auto expected = number_in(origin("param3"));
      const auto actual = number_in(origin("param4"));
      const std::string_view about = origin("param5");
      const bool is_of_layout =
          status >= u64{CUVARARGS_TYPE_MISMATCH} && status <= u64{CUVARARGS_NAME_NOT_FOUND};
      if (!is_of_layout || !index || !expected || !actual || about.substr(0, 1) == "%") return;
      found = {static_cast<u32>(*status), static_cast<u32>(*index), *expected, *actual, {}};
      copy_characters(ptx, about, *found);
      return;
    }
    const std::string_view operation = line.substr(0, line.find_first_of(" \t"));
    line = trimmed(line.substr(operation.size()));
    const std::vector<std::string_view> operands = split_items(line.substr(0, line.find(';')));
    if (operands.size() < 2) return;
    std::string_view target = operands[0];
    if (take_prefix(target, "[param")) {
      copies[operands[0].substr(1, operands[0].find_first_of("+]") - 1)] = operands[1];
    } else {
      const bool is_copy = operation.substr(0, 4) == "mov." || operation.substr(0, 5) == "cvta.";
      const bool is_first = copies.count(target) == 0;
      copies[target] = is_copy && is_first ? operands[1] : "%";
    }
  });
  return found;
}

// A literal, or a constant of the toolkit or of this library. Only the outermost namespace tells,
// since a function's static variable has its parameters' types in its name.
static bool is_constant_of_ours(std::string_view name) {
  const auto starts_with_any = [&](std::initializer_list<std::string_view> starts) {
    return std::any_of(starts.begin(), starts.end(),
                       [&](std::string_view start) { return take_prefix(name, start); });
  };
  if (name.find('$') != none) return true;
  if (!starts_with_any({"_ZN", "_ZZNK", "_ZZN"}))
    return starts_with_any({"__cudart", "__unnamed", "__nv_", "__const_"});
  size_t length = 0;
  const std::string_view rest =
      name.substr(std::from_chars(name.begin(), name.end(), length).ptr - name.begin());
  if (rest.substr(0, 10) == "_INTERNAL_") name = rest.substr(std::min(length, rest.size()));
  return starts_with_any({"9cuvarargs", "4cuda3std", "3cub", "6thrust", "2nv6target"});
}

bool uses_variables(std::string_view ptx) {
  bool found = false;
  for_each_line(ptx, [&](std::string_view line) {
    take_prefix(line, ".visible") || take_prefix(line, ".weak");
    if (found || !take_prefix(line, ".global")) return;
    std::string_view name = trimmed(line.substr(0, line.find_first_of("[=;")));
    name = name.substr(name.rfind(' ') + 1);
    if (is_constant_of_ours(name)) return;
    for (const char* use : {", {};", "[{}]", "[{}+", "({})"})
      found = found || ptx.find(fmt::format(fmt::runtime(use), name)) != none;
  });
  return found;
}

}  // namespace cuvarargs::lib
