#pragma once

#include <cuvarargs/format/varargs.hpp>
#include <cuvarargs/reader/group_range.cuh>
#include <cuvarargs/reader/named.cuh>
#include <cuvarargs/reader/print.cuh>
#include <cuvarargs/reader/small_list.cuh>
#include <cuvarargs/reader/tensor.cuh>

namespace cuvarargs {

// What try_next gives: test it as a bool, read it with *.
template <typename T>
class maybe {
  static_assert(!detail::is_read_in_place<T>,
                "cuvarargs: a copy of a tensor map is of no use. Ask `is`, and then `next`");

 public:
  CUVARARGS_INLINE maybe() : nothing_() {}
  CUVARARGS_INLINE explicit maybe(const T& value) : value_(value), present_(true) {}

  CUVARARGS_INLINE explicit operator bool() const { return present_; }
  CUVARARGS_INLINE const T& operator*() const { return value_; }
  CUVARARGS_INLINE const T* operator->() const { return &value_; }

 private:
  union {
    char nothing_;
    T value_;
  };
  bool present_ = false;
};

// Reads a list, on the host or the device. It borrows the list, and so do the views that it gives.
// A failed read throws on the host; on the device it records the fault and traps.
class varargs_reader {
  using u8 = detail::u8;
  using u32 = detail::u32;
  using size_t = detail::size_t;

 public:
  template <size_t Bytes, typename... Group>
  CUVARARGS_INLINE explicit varargs_reader(const basic_varargs<Bytes, Group...>& arguments)
      : varargs_reader(arguments.envelope,
                       reinterpret_cast<const u8*>(&arguments.envelope.header)) {
    expose_any_copy(arguments);
  }

  template <size_t Bytes, typename... Group>
  CUVARARGS_INLINE explicit varargs_reader(const inline_varargs<Bytes, Group...>& arguments)
      : parameters_(reinterpret_cast<const u8*>(&arguments.envelope.header)), in_parameters_(true) {
    list_ = {{parameters_, arguments.envelope.header}, arguments.envelope.mailbox};
    list_.is_inline = true;
    // A launch from C may not know what the kernel declares.
    if (detail::rarely(arguments.envelope.address != 0)) list_.fail(0, {CUVARARGS_DOES_NOT_FIT});
    expose_any_copy(arguments);
  }

  CUVARARGS_INLINE explicit varargs_reader(const list_ref& ref)
      : varargs_reader(ref.envelope, nullptr) {}

  // Implicit, so that a function's parameter can be a reader. A failed read traps with no message.
  template <typename... Ts>
  CUVARARGS_INLINE varargs_reader(const small_list<Ts...>& made)
      : varargs_reader(detail::source{detail::list_view::of(&made), 0}) {}

  // If the list lies in `tables`, for_each reads it through the constant cache.
  template <typename Arguments, size_t Bytes>
  CUVARARGS_INLINE varargs_reader(const Arguments& arguments, const slab<Bytes>& tables)
      : varargs_reader(arguments) {
    slab_ = tables.bytes;
    in_slab_ = arguments.envelope.address == reinterpret_cast<detail::u64>(slab_);
  }

  // Reads what was last uploaded to the slab, in the order of the upload's stream. It is a fault
  // if a device buffer had to stand in.
  template <size_t Bytes>
  CUVARARGS_INLINE explicit varargs_reader(const slab<Bytes>& tables)
      : varargs_reader(latest_upload(tables), tables) {}

#ifndef __CUDACC_RTC__
  // Reads a cuvarargs::list on the CPU. Once that has grown, moved or gone, a read gives what it
  // would have given before, or throws.
  template <typename List, typename = decltype(&List::bytes)>
  explicit varargs_reader(const List& list)
      : varargs_reader(detail::source{detail::list_view::of(list.bytes().data()), 0}) {
    list_.generation = list.serializer_.watch();
    list_.first_generation = *list_.generation;
  }
  // The reader would outlive the list: give the list a name.
  template <typename List, typename = decltype(&List::bytes)>
  explicit varargs_reader(const List&& list) = delete;
#endif

  CUVARARGS_INLINE size_t size() const { return list_.header.count; }
  CUVARARGS_INLINE size_t remaining() const { return list_.header.count - next_.index; }

  // Whether there is a next argument, and it reads as T.
  template <typename T>
  CUVARARGS_INLINE bool is() const {
    list_.require_version();
    if (remaining() == 0) return false;
    const detail::located found = locate_next();
    return detail::reads_as<T>({list_, next_.index, found.offset}, found.type);
  }

  template <typename T>
  CUVARARGS_INLINE detail::result<T> next() {
    require_index(next_.index);
    const detail::located found = locate_next();
    detail::require_type<T>(list_, next_.index, found.type);
    const detail::result<T> value = decode_next<T>(found.offset);
    list_.advance(next_);
    return value;
  }

  // Never a fault. If it gives nothing, the reader stays where it was.
  template <typename T>
  CUVARARGS_INLINE maybe<T> try_next() {
    if (!is<T>()) return {};
    return maybe<T>{next<T>()};
  }

  template <typename T>
  CUVARARGS_INLINE detail::result<T> at(size_t index) const {
    require_index(index);
    const auto position = static_cast<u32>(index);
    return detail::read<T>(list_, position, list_.locate(list_.seek(position)));
  }

  template <typename T>
  CUVARARGS_INLINE detail::result<T> get(text name) const {
    return detail::read_named<T>(list_, name);
  }

  CUVARARGS_INLINE bool has(text name) const {
    list_.require_version();
    return detail::has_names(list_) && list_.find(name).length != 0;
  }

  // A wrong type is still a fault.
  template <typename T>
  CUVARARGS_INLINE T get_or(text name, const detail::choose<true, T, T>& fallback) const {
    static_assert(!detail::is_read_in_place<T>,
                  "cuvarargs: a copy of a tensor map is of no use. Ask `has`, and then `get`");
    return has(name) ? get<T>(name) : fallback;
  }

  // Passes over `count` arguments of any types. More than remain is a fault.
  CUVARARGS_INLINE void skip(size_t count = 1) {
    if (count == 0) return;
    require_index(count <= remaining() ? next_.index + count - 1 : size());
    next_ = list_.seek(next_.index + static_cast<u32>(count));
  }

  // Takes all that remain, in groups of Ts, and checks them once.
  template <typename... Ts>
  CUVARARGS_INLINE group_range<Ts...> rest() {
    group_range<Ts...> groups{as_given(), next_.index};
    if (detail::rarely(!groups.is_summarized())) groups = checked_groups<Ts...>();
    next_.index = list_.header.count;
    return groups;
  }

  // The same, calling `function` with each group's members. The loop is compiled once for each
  // constant place where the list may lie, so that its loads keep their address space.
  template <typename... Ts, typename Function>
  CUVARARGS_INLINE void for_each(Function&& function) {
    const group_range<Ts...> given{as_given(), next_.index};
    const bool summarized = given.is_summarized();
    if (detail::placed_later(
            !(summarized & in_parameters_ & !crowds_constant_cache(given.list_.header)))) {
      group_range<Ts...> groups = given;
      if (detail::placed_later(!summarized)) groups = checked_groups<Ts...>();
      if (detail::placed_later(!in_slab_)) {
        groups.template for_each<tuning::generic_loop_unrolling>(function);
      } else {
        groups.through(slab_).for_each(function, elsewhere_);
      }
    } else {
      given.through(parameters_).for_each(function);
    }
    next_.index = list_.header.count;
  }

  // Takes the next argument as the first of Ts that it reads as, and returns function(argument).
  // With no Ts: bool, an integer of 8 to 64 bits, float or double.
  template <typename... Ts, typename Function>
  CUVARARGS_INLINE decltype(auto) visit(Function&& function) {
    if constexpr (sizeof...(Ts) == 0) {
      return visit<int, float, double, bool, unsigned, long long, unsigned long long, short,
                   unsigned short, signed char, unsigned char>(function);
    } else {
      require_index(next_.index);
      return visit_first<detail::types<Ts...>, Ts...>(function);
    }
  }

  // The same for each argument that remains.
  template <typename... Ts, typename Function>
  CUVARARGS_INLINE void visit_each(Function&& function) {
    while (remaining() != 0) visit<Ts...>(function);
  }

  // With printf, a line for each argument that remains. Call it from one thread.
  CUVARARGS_INLINE void print() const {
    list_.require_version();
    detail::print_from(list_.base, list_.header, next_);
  }

 private:
  friend struct detail::codec<varargs_reader>;

  CUVARARGS_INLINE explicit varargs_reader(const detail::source& list)
      : list_(list), elsewhere_(list.base) {}

  CUVARARGS_INLINE varargs_reader(const cuvarargs_envelope& envelope, const u8* parameters)
      : parameters_(parameters),
        elsewhere_(detail::to_pointer(envelope.address)),
        in_parameters_(parameters != nullptr && envelope.address == 0) {
    list_ = {{in_parameters_ ? parameters_ : elsewhere_, envelope.header}, envelope.mailbox};
    list_.fetch_header_if_live(elsewhere_);
  }

  // Without __grid_constant__, whether a thread copies the list to its stack hangs on the
  // optimizer. This makes it certain, so that launch always sees the stack and refuses.
  template <size_t Bytes, typename... Group>
  CUVARARGS_INLINE static void expose_any_copy(
      [[maybe_unused]] const basic_varargs<Bytes, Group...>& arguments) {
#if defined(__CUDA_ARCH__) && (defined(__NVCC__) || defined(__CUDACC_RTC__))
    if (Bytes >= tuning::least_suspect_stack && __isGridConstant(&arguments) == 0) {
      asm volatile("" : : "l"(&arguments) : "memory");
    }
#endif
  }

  template <size_t Bytes>
  CUVARARGS_INLINE static list_ref latest_upload(const slab<Bytes>& tables) {
    const auto latest =
        detail::load<cuvarargs_slab_trailer>(tables.bytes + CUVARARGS_SLAB_TRAILER_OFFSET(Bytes));
    const detail::source list{detail::list_view::of(tables.bytes), latest.mailbox};
    if (detail::rarely(latest.holds_latest_upload == 0)) list.fail(0, {CUVARARGS_NOT_IN_SLAB});
    return {{latest.mailbox, reinterpret_cast<detail::u64>(tables.bytes), list.header}};
  }

  // With the parameter's own header, whose fields are constants. That of a live list summarizes no
  // group, so a kernel that only reads groups tests for a live list only when that has failed.
  CUVARARGS_INLINE detail::source as_given() const {
    if (parameters_ == nullptr) return list_;
    return list_.with({list_.base, detail::list_view::of(parameters_).header});
  }

  // With the header that the list itself has.
  template <typename... Ts>
  CUVARARGS_INLINE group_range<Ts...> checked_groups() const {
    list_.require_unchanged();
    if (next_.index == 0) {
      group_range<Ts...>::template check<true>(list_.base, list_.mailbox, 0);
    } else {
      group_range<Ts...>::template check<false>(list_.base, list_.mailbox, next_.index);
    }
    detail::source list = as_given();
    if (!list_.is_inline) list.fetch_header_if_live(elsewhere_);
    return {list, next_.index};
  }

  CUVARARGS_INLINE void require_index(size_t index) const {
    list_.require_version();
    if (detail::rarely(index >= size())) list_.fail(0, {CUVARARGS_OUT_OF_ARGUMENTS, size(), index});
  }

  CUVARARGS_INLINE bool crowds_constant_cache(const cuvarargs_header& header) const {
    return !list_.is_inline & (header.bytes > tuning::constant_cache_bytes) &
           (detail::grid_width() >= tuning::blocks_in_two_waves);
  }

  // A generic load from the parameters misses the cache, where a constant load would not. So in
  // reading one by one, which branches anyway, each load goes by the list's place.
  template <typename Word>
  CUVARARGS_INLINE Word fetch_word(size_t offset) const {
#ifdef __CUDA_ARCH__
    if (in_parameters_) {
      Word word = detail::load<Word>(parameters_ + offset);
      detail::keep_address_space(word);
      return word;
    }
    return detail::load<Word>(elsewhere_ + offset);
#else
    return list_.fetch<Word>(offset);
#endif
  }

  CUVARARGS_INLINE detail::located locate_next() const {
    const size_t entry = list_.entry_offset(next_);
    const auto place = fetch_word<detail::u64>(entry + 8);
    return list_.locate_by(
        {fetch_word<detail::u64>(entry), static_cast<u32>(place), static_cast<u32>(place >> 32)},
        next_);
  }

  template <typename T>
  CUVARARGS_INLINE detail::result<T> decode_next(u32 offset) const {
    constexpr detail::u64 type = detail::codec<T>::type;
    if constexpr (detail::form_of(type) == CUVARARGS_FORM_VALUE &&
                  (sizeof(T) == 4 || sizeof(T) == 8) && __is_trivially_copyable(T)) {
      if constexpr (sizeof(T) == 8) {
        return __builtin_bit_cast(T, fetch_word<detail::u64>(offset));
      } else {
        return __builtin_bit_cast(T, fetch_word<u32>(offset));
      }
    } else {
      return detail::decode<T>({list_, next_.index, offset});
    }
  }

  CUVARARGS_ANY_CALLER
  template <typename All, typename T, typename... Others, typename Function>
  CUVARARGS_INLINE decltype(auto) visit_first(Function& function) {
    if (!is<T>()) {
      if constexpr (sizeof...(Others) > 0) {
        return visit_first<All, Others...>(function);
      } else {
        list_.fail(next_.index, {CUVARARGS_TYPE_MISMATCH, 0, list_.locate(next_).type},
                   detail::spelling_of<All>());
      }
    }
    return function(next<T>());
  }

  detail::source list_{};
  detail::cursor next_;
  // `list_.base` again, by address space.
  const u8* parameters_ = nullptr;
  const u8* slab_ = nullptr;
  const u8* elsewhere_ = nullptr;
  bool in_parameters_ = false;
  bool in_slab_ = false;
};

static_assert(__is_trivially_copyable(varargs_reader));

template <>
struct detail::codec<varargs_reader> : codec_base<CUVARARGS_FORM_LIST> {
  CUVARARGS_INLINE static varargs_reader decode(const argument& from) {
    const u8* first = from.list.base + from.referred().reference.data;
    return open(from.list.with(list_view::of(first)));
  }
  CUVARARGS_INLINE static varargs_reader open(const source& list) { return varargs_reader{list}; }
};

}  // namespace cuvarargs
