// Lists that nearly repeat: what they cost, and that the short cuts never change an answer.
#include <cuvarargs/cuvarargs.hpp>
#include <random>

#include "support/checks.hpp"
#include "support/list_bytes.hpp"

using cuvarargs::list;
using cuvarargs::tensor;
using cuvarargs::varargs_reader;
using matrix = cuda::std::mdspan<float, cuda::std::dextents<int, 2>>;

namespace {

float* const device = reinterpret_cast<float*>(0x1000);

// Whether a group check succeeds with every entry but the first few spoilt, and so without a scan.
template <typename... Group>
bool is_checked_without_entries(const list& values, std::size_t head) {
  const list copy = reopened(values);
  auto* bytes = reinterpret_cast<unsigned char*>(const_cast<std::byte*>(copy.bytes().data()));
  const cuvarargs_header header = cuvarargs::detail::list_view::of(bytes).header;
  varargs_reader reader{copy};
  while (reader.remaining() > values.size() - head) reader.next<void*>();
  std::fill_n(bytes + header.entries_offset, 16 * header.entry_count, 0xFF);
  return refusal_of([&] { reader.rest<Group...>(); }).status == CUVARARGS_OK;
}

}  // namespace

TEST_CASE("C1: one odd argument adds a few bytes, and no scan") {
  for (const int odd : {20, 25000, 49998, 49999}) {
    for (const std::size_t head : {0, 3}) {
      list pointers;
      list matrices;
      list pairs;
      for (list* each : {&pointers, &matrices, &pairs}) {
        while (each->size() < head) each->push(static_cast<int*>(nullptr));
      }
      for (int index = 0; index < 50000; ++index) {
        index == odd ? pointers.push(static_cast<const float*>(device)) : pointers.push(device);
        matrices.push(matrix{device, index == odd ? odd % 2 : 4, 8});
        index == odd ? pairs.push(device, static_cast<const float*>(device))
                     : pairs.push(device, device);
      }
      CHECK(pointers.bytes().size() < 8 * 50000 + 300);
      CHECK(matrices.bytes().size() < (16 + 32) * 50000 + 300);
      CHECK(is_checked_without_entries<const float*>(pointers, head));
      CHECK(is_checked_without_entries<matrix>(matrices, head));
      CHECK(is_checked_without_entries<float*, const float*>(pairs, head));
      CHECK_FALSE(is_checked_without_entries<float*>(pointers, head));
    }
  }
}

TEST_CASE("C1: tensors of mixed types need no scan") {
  std::mt19937 random{1};
  list terms;
  for (int index = 0; index < 50000; ++index) {
    const unsigned kind = random() % 3;
    terms.push(0.5F);
    if (kind == 0) terms.push(cuda::std::span{device, 1});
    if (kind == 1) terms.push(cuda::std::span{reinterpret_cast<const short*>(device), 1});
    if (kind == 2) terms.push(matrix{device, 2, 2});
  }
  CHECK(is_checked_without_entries<float, tensor>(terms, 0));
}

TEST_CASE("random lists that nearly repeat are read and checked as a scan would") {
  enum kind : unsigned char { to_float, to_const_float, to_int, number };
  std::mt19937 random{1};
  int with_odd_arguments = 0;
  int accepted = 0;
  for (int round = 0; round < 20000; ++round) {
    std::vector<unsigned> kinds(random() % 90);
    std::vector<unsigned> group(1 + random() % 3);
    for (unsigned& member : group) member = random() % 3 == 0 ? random() % 4 : 0;
    const std::size_t head = random() % 4;
    for (std::size_t index = 0; index < kinds.size(); ++index) {
      kinds[index] = index < head ? random() % 4 : group[index % group.size()];
    }
    for (unsigned odd = random() % (round % 8 == 0 ? 30 : 3); odd > 0 && !kinds.empty(); --odd) {
      kinds[random() % kinds.size()] = random() % 4 == 0 ? random() % 4 : random() % 2;
    }
    list values;
    for (const unsigned each : kinds) {
      float* address = device + values.size();
      if (each == to_float) values.push(address);
      if (each == to_const_float) values.push(static_cast<const float*>(address));
      if (each == to_int) values.push(reinterpret_cast<int*>(address));
      if (each == number) values.push(1);
    }
    const auto bytes = values.bytes();
    with_odd_arguments +=
        cuvarargs::detail::list_view::of(bytes.data()).header.odd_count != 0 ? 1 : 0;
    REQUIRE(list::from_bytes(bytes.data(), bytes.size()).size() == kinds.size());

    const std::size_t first = random() % 6 % (kinds.size() + 1);
    varargs_reader at_first{values};
    for (varargs_reader reader{values}; reader.remaining() > 0;) {
      const std::size_t index = kinds.size() - reader.remaining();
      const unsigned found = reader.is<float*>()         ? to_float
                             : reader.is<const float*>() ? to_const_float
                             : reader.is<int*>()         ? to_int
                                                         : number;
      REQUIRE(found == kinds[index]);
      reader.visit<const void*, int>([](auto /*skipped*/) {});
      if (index + 1 == first) at_first = reader;
    }
    const auto agrees = [&](auto... members) {
      bool fits = (kinds.size() - first) % sizeof...(members) == 0;
      for (varargs_reader reader = at_first; fits && reader.remaining() > 0;) {
        fits = (static_cast<bool>(reader.try_next<decltype(members)>()) && ...);
      }
      accepted += fits ? 1 : 0;
      const auto check = [&] { varargs_reader{at_first}.rest<decltype(members)...>(); };
      return fits == (refusal_of(check).status == CUVARARGS_OK);
    };
    const float* read_only = device;
    REQUIRE(agrees(read_only));
    REQUIRE(agrees(device));
    REQUIRE(agrees(device, read_only));
    REQUIRE(agrees(static_cast<const void*>(nullptr), read_only, device));
    REQUIRE(agrees(read_only, 0));
  }
  CHECK(with_odd_arguments > 3000);
  CHECK(accepted > 5000);
}
