#include "messages/fault_text.hpp"

#include <cstring>
#include <cuvarargs/format/type_bits.hpp>

#include "types/class_names.hpp"
#include "types/record_fields.hpp"
#include "types/type_text.hpp"

namespace cuvarargs::lib {
namespace {

std::string describe_field(u64 type) {
  return describe_type(form_of(type) == CUVARARGS_FORM_VIEW ? type | CUVARARGS_ROW_MAJOR : type);
}

// Empty unless the program has both records.
std::string first_difference(u64 expected, u64 found, const std::string& path) {
  const std::optional<known_record> wanted = find_record(expected);
  const std::optional<known_record> given = find_record(found);
  if (!wanted || !given) return {};
  const std::string& name = !path.empty() ? path : wanted->name;
  for (u32 field = 0; field < std::max(wanted->types.size(), given->types.size()); ++field) {
    const auto name_in = [&](const known_record& record) {
      const text own = field < record.types.size() ? record.fields().name(field) : "none";
      return std::string{own.begin(), own.end()};
    };
    if (field >= std::min(wanted->types.size(), given->types.size()) ||
        name_in(*wanted) != name_in(*given)) {
      return fmt::format("{}: expected field {} to be {}, found {}", name, field, name_in(*wanted),
                         name_in(*given));
    }
    const u64 type = wanted->types[field];
    if (type == given->types[field]) continue;
    const std::string whole = name + '.' + name_in(*wanted);
    const std::string within = first_difference(type, given->types[field], whole);
    return !within.empty() ? within
                           : fmt::format("{}: expected {}, found {}", whole, describe_field(type),
                                         describe_field(given->types[field]));
  }
  return {};
}

// `about` spells the types of a visit, or an expected struct; or else it is the argument's name.
std::string describe_wrong_read(u64 expected, u64 found, std::string_view about) {
  if (expected == 0) return describe_mismatch("one of " + spelled_name(about), expected, found);
  if (std::string field = first_difference(expected, found, {}); !field.empty()) return field;
  std::string cause =
      describe_mismatch(describe_type(expected, spelled_name(about)), expected, found);
  if (!is_struct(expected) && !about.empty()) cause += fmt::format(" (its name is {:?})", about);
  if (expected == CUVARARGS_FORM_TEXT && is_pointer(found))
    cause += ": push a std::string_view, since a pointer travels as its address";
  return cause;
}

std::string describe_cause(const cuvarargs_fault& fault, std::string_view about) {
  const u64 expected = fault.expected;
  const u64 found = fault.found;
  switch (fault.status) {
    case CUVARARGS_TYPE_MISMATCH: return describe_wrong_read(expected, found, about);
    case CUVARARGS_INCOMPLETE_GROUP:
      return fmt::format("expected whole groups of {} from here on, found {} arguments", expected,
                         found);
    case CUVARARGS_COUNT_MISMATCH:
      return fmt::format("the kernel declares only {}, and the list has {}", expected, found);
    case CUVARARGS_OUT_OF_RANGE:
      return fmt::format("{} {} is out of range, as there are {}", about, found, expected);
    case CUVARARGS_EXTENT_MISMATCH:
      return fmt::format("expected an extent of {}, found {}", expected, found);
    case CUVARARGS_EXTENT_OVERFLOW:
      return fmt::format(
          "the view spans {} elements, and its index type stops at {}: read it with 64-bit extents",
          found, expected);
    case CUVARARGS_STRIDE_MISMATCH:
      if (expected == 0) {
        return fmt::format(
            "a stride of {} bytes overlaps the other dimensions, which an mdspan's may "
            "not: read it as cuvarargs::strided",
            found);
      }
      return fmt::format(
          "a stride of {} bytes is not a positive multiple of the element's {}: read it as "
          "cuvarargs::strided",
          static_cast<i64>(found), expected);
    case CUVARARGS_DUPLICATE_NAME:
      return fmt::format("argument {} already has the name {:?}", expected, about);
    case CUVARARGS_NULL_VIEW: return fmt::format("a view of {} elements has a null address", found);
    case CUVARARGS_MISALIGNED:
      return fmt::format("the view's {} {:#x} is not a multiple of its element's alignment, {}",
                         about, static_cast<i64>(found), expected);
    case CUVARARGS_BAD_PITCH:
      return fmt::format("a pitch of {} bytes is less than a row's {}", found, expected);
    case CUVARARGS_LIMIT_EXCEEDED:
      return fmt::format(
          "that makes {} {}, and the limit is {}: split the list, or keep the data in device "
          "memory and push a view of it",
          found, about, expected);
    case CUVARARGS_OUT_OF_MEMORY:
      return found == 0 ? "out of host memory"
                        : fmt::format("out of host memory for {} bytes", found);
    default: return std::string{about};
  }
}

}  // namespace

std::string spelled_name(std::string_view function) {
  const size_t equals = function.find('=');
  if (equals == std::string_view::npos) return {};
  std::string_view name = trimmed(function.substr(equals + 1));
  take_suffix(name, "]");
  if (take_prefix(name, "cuvarargs::detail::types<")) take_suffix(name, ">");
  std::string plain = plain_class_name(name);
  // Compilers spell a span's dynamic extent in different ways.
  for (size_t at = 0; (at = plain.find(", 18446744073709551615", at)) != std::string::npos;)
    plain.erase(at, plain.find_first_of(",>", at + 1) - at);
  return plain;
}

std::string describe_mismatch(const std::string& expected, u64 expected_type, u64 found_type) {
  const std::string found = describe_type(found_type);
  if (found != expected) return fmt::format("expected {}, found {}", expected, found);
  return fmt::format(
      "expected {} of {} bytes, found another of {} bytes: build host and kernel from one "
      "definition",
      expected, element_size(innermost(expected_type)), element_size(innermost(found_type)));
}

std::string describe_fault(const cuvarargs_fault& fault) {
  const std::string_view about{fault.text, strnlen(fault.text, sizeof fault.text)};
  if (fault.status == CUVARARGS_EXTENT_MISMATCH && !about.empty()) {
    return fmt::format("argument {:?}: {}", about, describe_cause(fault, about));
  }
  switch (fault.status) {
    case CUVARARGS_OUT_OF_ARGUMENTS:
      return fmt::format("argument {}: the list has only {}", fault.found, fault.expected);
    case CUVARARGS_NAME_NOT_FOUND: return fmt::format("no argument is named {:?}", about);
    case CUVARARGS_LIST_CHANGED:
      return "the list has been changed, moved or destroyed since this reader was made: make "
             "another reader";
    case CUVARARGS_DOES_NOT_FIT:
      return "the kernel declares an inline_varargs, and was given a list that is not inline: "
             "declare a larger one, or a varargs";
    case CUVARARGS_NOT_IN_SLAB:
      return "the slab's latest upload went to a device buffer, as the slab was too small or still "
             "in use: "
             "destroy the earlier resident or graph first, or give the kernel a list parameter too";
    case CUVARARGS_BAD_BYTES: return fmt::format("byte {}: {}", fault.found, about);
    case CUVARARGS_VERSION_MISMATCH:
      return fmt::format(
          "the kernel was built for format version {}, and the list has version {}: rebuild the "
          "kernel with this library's headers",
          fault.expected, fault.found);
    default: return fmt::format("argument {}: {}", fault.index, describe_cause(fault, about));
  }
}

}  // namespace cuvarargs::lib
