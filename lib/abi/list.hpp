#pragma once

#include <cuvarargs/detail/push_views.hpp>

#include "failure.hpp"

struct cuvarargs_list {
  cuvarargs::detail::serializer serializer;
};

namespace cuvarargs::lib {

// Runs push(serializer) and names its argument, or changes nothing.
template <typename Push>
void push_named(serializer& list, std::optional<std::string_view> name, const Push& push) {
  list.transaction([&] {
    list.reading_from(name ? name->data() : nullptr, [&](serializer& target) {
      push(target);
      if (name) target.name_last({name->data(), name->size()});
    });
  });
}

}  // namespace cuvarargs::lib
