// Takes C variadic arguments as a format string describes them.
#include <cstdarg>
#include <cuvarargs/format/identity.hpp>
#include <cuvarargs/format/tuning.hpp>
#include <map>

#include "abi/list.hpp"
#include "types/format_string.hpp"
#include "types/per_thread.hpp"
#include "types/type_text.hpp"

using namespace cuvarargs::lib;

namespace {

template <typename T>
void push_number(serializer& list, u64 type, T value) {
  list.push_value(type, &value, value_size(type));  // little-endian, so an int serves for a short
}

// C promotes these to int. A value that does not fit is refused, not cut.
void push_narrow(serializer& list, u64 type, int value) {
  const scalar_type scalar = scalar_of(type);
  const int values = scalar.code == CUVARARGS_BOOL ? 2 : 1 << scalar.bits;
  const int least = scalar.code == CUVARARGS_INT ? -values / 2 : 0;
  if (value < least || value >= least + values) {
    fail(CUVARARGS_INVALID_ARGUMENT, "argument {}: {} does not fit {}", list.count(), value,
         describe_type(type));
  }
  push_number(list, type, value);
}

void push_variadic(serializer& list, u64 type, va_list& arguments) {
  switch (type) {
    case cuvarargs::type_of<bool>:
    case cuvarargs::type_of<signed char>:
    case cuvarargs::type_of<unsigned char>:
    case cuvarargs::type_of<short>:
    case cuvarargs::type_of<unsigned short>: return push_narrow(list, type, va_arg(arguments, int));
    case cuvarargs::type_of<int>:
    case cuvarargs::type_of<unsigned>: return push_number(list, type, va_arg(arguments, unsigned));
    case cuvarargs::type_of<i64>:
    case cuvarargs::type_of<u64>: return push_number(list, type, va_arg(arguments, u64));
    case cuvarargs::type_of<float>:
      return push_number(list, type, static_cast<float>(va_arg(arguments, double)));
    case cuvarargs::type_of<double>: return push_number(list, type, va_arg(arguments, double));
    default:
      const void* pointer = va_arg(arguments, const void*);
      if (is_pointer(type)) return push_number(list, type, pointer);
      if (pointer == nullptr) refuse(list, "the pointer to its value is null");
      push_value(list, type, pointer);
  }
}

void push_item(serializer& list, const format_item& item, va_list& arguments) {
  using kind = format_item::kind;
  if (item.is == kind::value) return push_variadic(list, item.element, arguments);
  const void* data = va_arg(arguments, const void*);
  if (item.is == kind::array)
    return push_array(list, copied_element(list, valid_kind(list, item.element, 1)),
                      {data, va_arg(arguments, size_t)});
  if (item.is == kind::span) {
    return push_span(list, valid_kind(list, item.element, item.read_only),
                     {data, va_arg(arguments, size_t)});
  }
  if (data == nullptr) refuse(list, "it is null");
  if (item.is == kind::text) return push_text(list, static_cast<const char*>(data));
  list.push_nested(static_cast<const cuvarargs_list*>(data)->serializer);
}

// Parsing an item costs a hundred times what pushing it does. Valid until the thread's next call.
const std::vector<format_item>& items_of(std::string_view format) {
  using formats = std::map<std::string, std::vector<format_item>, std::less<>>;
  auto& known = per_thread<formats>();
  if (const auto found = known.find(format); found != known.end()) return found->second;
  if (known.size() == cuvarargs::tuning::remembered_formats) known.clear();
  // The items borrow the key, so it is made first, and joins the others only if it parses.
  formats added{{std::string{format}, {}}};
  added.begin()->second = parse_format(added.begin()->first);
  return known.insert(added.extract(added.begin())).position->second;
}

}  // namespace

cuvarargs_status cuvarargs_push_format(cuvarargs_list* list, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const cuvarargs_status status = guarded([&] {
    serializer& whole = non_null(list, "list")->serializer;
    const std::vector<format_item>& items = items_of(non_null(format, "format"));
    whole.transaction([&] {
      for (const format_item& item : items) {
        push_item(whole, item, arguments);
        if (item.name) whole.name_last({item.name->data(), item.name->size()});
      }
    });
  });
  va_end(arguments);
  return status;
}
