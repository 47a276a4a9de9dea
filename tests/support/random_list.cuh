// Seeded lists of every kind of argument, and a function for CPU and GPU that reads one back.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cuvarargs/cuvarargs.hpp>
#include <random>

namespace random_list {

using byte = unsigned char;

enum class colour : short { red };
struct odd {
  byte bytes[7];
};
struct alignas(64) wide {
  byte bytes[64];
};

template <typename... Ts>
struct type_list {};
using value_types =
    type_list<signed char, unsigned short, int, unsigned long, float, double, __half,
              __nv_bfloat162, uchar3, float3, int4, colour, odd, wide, float*, const odd*>;
enum kind : byte { array = 16, matrix, rows, characters, device_span, pitched, nested, kind_count };
inline constexpr byte is_named = 0x80;

// A list, the kind of each of its arguments in reading order, and every byte that it should give.
struct sample {
  cuvarargs::list list;
  std::vector<byte> kinds;
  std::vector<byte> expected;
};

struct short_name {
  char letters[12] = {'n', 'a', 'm', 'e', '_', 'o', 'f', '_', 'x', 'x', 'x', 'x'};
  std::size_t size;

  // Lengths on both sides of the 8 bytes that a slot holds.
  CUVARARGS_HOST_DEVICE explicit short_name(std::size_t index) : size(3 + index % 10) {
    for (int place = 1; place <= 3; ++place, index /= 26) {
      letters[size - place] = static_cast<char>('a' + index % 26);
    }
  }
};

class generator {
 public:
  explicit generator(unsigned seed) : random_(seed) {}

  sample make(std::size_t most_arguments) {
    made_ = {};
    made_.list = make_list(below(most_arguments + 1), 0);
    return std::move(made_);
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }

  void expect(const void* data, std::size_t size) {
    const auto* first = static_cast<const byte*>(data);
    made_.expected.insert(made_.expected.end(), first, first + size);
  }
  std::size_t expect_length(std::size_t length) {
    expect(&length, sizeof length);
    return length;
  }
  template <typename Container>
  Container expect_random(std::size_t length) {
    Container items(length, typename Container::value_type{});
    auto* bytes = reinterpret_cast<byte*>(items.data());
    std::generate_n(bytes, length * sizeof items[0], [&] { return static_cast<byte>(random_()); });
    expect(bytes, length * sizeof items[0]);
    return items;
  }

  // A few arguments of any kind, then a group that repeats, as real lists go.
  cuvarargs::list make_list(std::size_t count, int depth) {
    const auto any_kind = [&] { return static_cast<byte>(below(depth < 3 ? kind_count : nested)); };
    std::vector<byte> group(1 + below(5));
    std::generate(group.begin(), group.end(), any_kind);
    const std::size_t irregular = below(count + 1);
    cuvarargs::list list;
    expect_length(count);
    for (std::size_t index = 0; index < count; ++index) {
      const byte kind = index < irregular ? any_kind() : group[index % group.size()];
      const bool named = below(4) == 0;
      made_.kinds.push_back(named ? kind | is_named : kind);
      const short_name name{index};
      push_kind(kind, depth, [&](const auto& argument) {
        named ? list.push(cuvarargs::named({name.letters, name.size}, argument))
              : list.push(argument);
      });
    }
    return list;
  }

  template <typename Push, typename... Ts>
  void push_value(byte kind, const Push& push, type_list<Ts...> /*types*/) {
    byte each = 0;
    ((each++ == kind ? push(expect_random<std::vector<Ts>>(1)[0]) : void()), ...);
  }

  template <typename Push>
  void push_kind(byte kind, int depth, const Push& push) {
    const std::size_t length = below(9);
    if (kind < array) return push_value(kind, push, value_types{});
    if (kind == nested) return push(cuvarargs::nested(make_list(length, depth + 1)));
    expect_length(length);
    auto* address = reinterpret_cast<short*>(0x1000 + 2 * length);
    switch (kind) {
      case array: return push(expect_random<std::vector<float3>>(length));
      case characters: return push(expect_random<std::string>(length));
      case device_span: return push(cuda::std::span<short>{address, length});
      case pitched: return push(cuvarargs::pitched(address, 5, length, 64));
      case matrix: {
        const auto values = expect_random<std::vector<int>>(length * 3);
        using extents = cuda::std::dextents<int, 2>;
        return push(cuvarargs::copy(cuda::std::mdspan<const int, extents>{
            values.data(), extents{static_cast<int>(length), 3}}));
      }
      default:
        std::vector<std::vector<short>> all(length);
        for (auto& row : all) row = expect_random<std::vector<short>>(expect_length(below(4)));
        return push(all);
    }
  }

  std::mt19937 random_;
  sample made_;
};

// Writes out what it reads, in the order of sample::expected.
class echo {
 public:
  CUVARARGS_HOST_DEVICE echo(const byte* kinds, byte* output) : kinds_(kinds), output_(output) {}

  // The depth is a template argument, so that device code does not recurse.
  template <int Depth = 0>
  CUVARARGS_HOST_DEVICE void read_list(cuvarargs::varargs_reader reader) {
    write(reader.size());
    for (std::size_t index = 0; index < reader.size(); ++index) {
      const byte kind = *kinds_++;
      if (kind % is_named != nested) {
        read_leaf(reader, index, kind);
      } else if constexpr (Depth < 3) {
        read_list<Depth + 1>(take<cuvarargs::varargs_reader>(reader, index, kind));
      }
    }
  }

 private:
  template <typename T>
  CUVARARGS_HOST_DEVICE void write(const T& value) {
    const auto* bytes = reinterpret_cast<const byte*>(&value);
    for (std::size_t at = 0; at < sizeof(T); ++at) *output_++ = bytes[at];
  }
  template <typename Range>
  CUVARARGS_HOST_DEVICE void write_all(const Range& items) {
    write(items.size());
    for (const auto& item : items) write(item);
  }

  // By name, by index or in order.
  template <typename T>
  CUVARARGS_HOST_DEVICE static T take(cuvarargs::varargs_reader& reader, std::size_t index,
                                      byte kind) {
    const T in_order = reader.next<T>();
    const short_name name{index};
    if (kind >= is_named) return reader.get<T>({name.letters, name.size});
    return index % 2 == 0 ? in_order : reader.at<T>(index);
  }

  template <typename... Ts>
  CUVARARGS_HOST_DEVICE void read_value(cuvarargs::varargs_reader& reader, std::size_t index,
                                        byte kind, type_list<Ts...> /*types*/) {
    byte each = 0;
    ((each++ == kind % is_named ? write(take<Ts>(reader, index, kind)) : void()), ...);
  }

  // A device view gives its length only if all else about it is right.
  CUVARARGS_HOST_DEVICE void write_view(const short* data, std::size_t length, bool right) {
    write(right && reinterpret_cast<std::size_t>(data) == 0x1000 + 2 * length ? length : ~length);
  }

  [[gnu::noinline]] CUVARARGS_HOST_DEVICE void read_leaf(cuvarargs::varargs_reader& reader,
                                                         std::size_t index, byte kind) {
    switch (kind % is_named) {
      case array: return write_all(take<cuda::std::span<const float3>>(reader, index, kind));
      case characters: return write_all(take<cuvarargs::text>(reader, index, kind));
      case device_span: {
        const auto view = take<cuda::std::span<short>>(reader, index, kind);
        return write_view(view.data(), view.size(), true);
      }
      case pitched: {
        const auto view = take<cuvarargs::strided<short, 2>>(reader, index, kind);
        return write_view(
            view.data, view.extent(0),
            view.extent(1) == 5 && (view.extent(0) < 2 || view.byte_strides[0] == 64));
      }
      case matrix: {
        const auto view =
            take<cuda::std::mdspan<const int, cuda::std::dextents<int, 2>>>(reader, index, kind);
        write(static_cast<std::size_t>(view.extent(0)));
        for (int at = 0; at < view.extent(0) * view.extent(1); ++at) {
          write(view.data_handle()[view.mapping()(at / 3, at % 3)]);
        }
        return;
      }
      case rows: {
        const auto all = take<cuvarargs::jagged<short>>(reader, index, kind);
        write(all.size());
        for (const auto row : all) write_all(row);
        return;
      }
      default: return read_value(reader, index, kind, value_types{});
    }
  }

  const byte* kinds_;
  byte* output_;
};

}  // namespace random_list
