#pragma once

#include <cuvarargs/format/varargs.hpp>
#include <cuvarargs/reader/declaration.cuh>
#include <cuvarargs/reader/flat.cuh>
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
  CUVARARGS_INLINE explicit varargs_reader(const basic_varargs<Bytes, Group...>& arguments) {
    open_parameter<detail::declared_by<false, Group...>>(arguments);
  }

  template <size_t Bytes, typename... Group>
  CUVARARGS_INLINE explicit varargs_reader(const inline_varargs<Bytes, Group...>& arguments) {
    open_parameter<detail::declared_by<true, Group...>>(arguments);
  }

  CUVARARGS_INLINE explicit varargs_reader(const list_ref& ref) { open(ref.envelope, nullptr); }

  // Implicit, so that a function's parameter can be a reader. A failed read traps with no message.
  template <typename... Ts>
  CUVARARGS_INLINE varargs_reader(const small_list<Ts...>& made)
      : varargs_reader(detail::source{made.view(), 0}) {}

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
  CUVARARGS_INLINE size_t remaining() const {
    return declared_.exists() ? declared_.remaining() : list_.header.count - next_.index;
  }

  // Whether there is a next argument, and it reads as T.
  template <typename T>
  CUVARARGS_INLINE bool is() const {
    list_.require_version();
    if (remaining() == 0) return false;
    const detail::located found = list_.locate(next_);
    return detail::reads_as<T>({list_, next_.index, found.offset}, found.type);
  }

  template <typename T>
  CUVARARGS_INLINE detail::result<T> next() {
    const detail::result<T> value = detail::decode<T>(checked_next<T>());
    advance(list_);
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
    detail::source scattered = list_;
    scattered.load_generically();
    return detail::read<T>(scattered, position, scattered.locate(list_.seek(position)));
  }

  template <typename T>
  CUVARARGS_INLINE detail::result<T> get(detail::name_text name) const {
    return detail::read_named<T>(list_, name);
  }

  CUVARARGS_INLINE bool has(detail::name_text name) const {
    list_.require_version();
    return detail::has_names(list_) && list_.find(name).length != 0;
  }

  // A wrong type is still a fault.
  template <typename T>
  CUVARARGS_INLINE T get_or(detail::name_text name,
                            const detail::choose<true, T, T>& fallback) const {
    static_assert(!detail::is_read_in_place<T>,
                  "cuvarargs: a copy of a tensor map is of no use. Ask `has`, and then `get`");
    return has(name) ? get<T>(name) : fallback;
  }

  // Passes over `count` arguments of any types. More than remain is a fault.
  CUVARARGS_INLINE void skip(size_t count = 1) {
    if (count == 0) return;
    require_index(count <= remaining() ? next_.index + count - 1 : size());
    next_ = list_.seek(next_.index + static_cast<u32>(count));
    declared_.seek(next_.index);
  }

  // Takes all that remain, in groups of Ts, and checks them once.
  template <typename... Ts>
  CUVARARGS_INLINE group_range<Ts...> rest() {
    group_range<Ts...> groups = unchecked_groups<Ts...>();
    if (detail::rarely(!are_checked(groups))) groups = checked_groups<Ts...>();
    go_to_end();
    return groups;
  }

  // The same, calling `function` with each group's members. The loop is compiled once for each
  // constant place where the list may lie, so that its loads keep their address space.
  template <typename... Ts, typename Function>
  CUVARARGS_INLINE void for_each(Function&& function) {
    if (list_.is_known) return rest<Ts...>().for_each_known(function);
    group_range<Ts...> groups = unchecked_groups<Ts...>();
    const bool is_checked = are_checked(groups);
    if (detail::placed_later(!(is_checked & suits_constant_cache()))) {
      if (detail::placed_later(!is_checked)) groups = checked_groups<Ts...>();
      if (detail::placed_later(!in_slab_)) {
        groups.template for_each<tuning::generic_loop_unrolling>(function);
      } else {
        groups.through(slab_).for_each(function, elsewhere_);
      }
    } else {
      group_range<Ts...>{as_given(), next_.index, groups.is_inspected_}
          .through(parameters_)
          .for_each(function);
    }
    go_to_end();
  }

  // Takes the next argument as the first of Ts that it reads as, and returns function(argument).
  // With no Ts: bool, an integer of 8 to 64 bits, float or double.
  template <typename... Ts, typename Function>
  CUVARARGS_INLINE decltype(auto) visit(Function&& function) {
    require_index(next_.index);
    return visit_as(list_, function, visited<Ts...>{});
  }

  // The same for each argument that remains. The loop is compiled for each place, as for_each's is.
  template <typename... Ts, typename Function>
  CUVARARGS_INLINE void visit_each(Function&& function) {
    list_.require_version();
    if (list_.is_known) {
      // Each type is a constant only if the loop is unrolled whole.
      CUVARARGS_UNROLL()
      for (u32 index = next_.index; index < list_.header.count; ++index) {
        if (index == next_.index) visit_as(list_, function, visited<Ts...>{});
      }
    } else if (detail::placed_later(!suits_constant_cache())) {
      visit_all<Ts...>(list_.with({list_.base, list_.header}), function);
    } else {
#ifdef __CUDA_ARCH__
      // It adds 0. Where ptxas sees that all threads share the cursor, it keeps that in a warp's
      // uniform registers, and the loop takes over twice as long on a full GPU.
      next_.entry += threadIdx.x & (as_given().header.magic ^ CUVARARGS_MAGIC);
#endif
      visit_all<Ts...>(list_.with({parameters_, as_given().header}), function);
    }
  }

  // With printf, a line for each argument that remains. Call it from one thread.
  CUVARARGS_INLINE void print() const {
    list_.require_version();
    detail::print_from(list_, next_);
  }

 private:
  friend struct detail::codec<varargs_reader>;

  CUVARARGS_INLINE explicit varargs_reader(const detail::source& list)
      : list_(list), elsewhere_(list.base) {}

  template <typename... Ts>
  using visited = detail::choose<
      sizeof...(Ts) != 0, detail::types<Ts...>,
      detail::types<int, float, double, bool, unsigned, long long, unsigned long long, short,
                    unsigned short, signed char, unsigned char>>;

  // `parameters` is null for a list_ref.
  CUVARARGS_INLINE void open(const cuvarargs_envelope& envelope, const u8* parameters) {
    parameters_ = parameters;
    elsewhere_ = detail::to_pointer(envelope.address);
    const bool is_here = parameters != nullptr && envelope.address == 0;
    list_ = {{is_here ? parameters : elsewhere_, envelope.header}, envelope.mailbox};
    list_.parameters = parameters;
    list_.in_parameters = is_here;
    list_.fetch_header_if_live(elsewhere_);
  }

  template <typename Declaration, size_t Bytes, typename... Group>
  CUVARARGS_INLINE void open_parameter(const basic_varargs<Bytes, Group...>& arguments) {
    const cuvarargs_envelope& envelope = arguments.envelope;
    const auto* parameters = reinterpret_cast<const u8*>(&envelope.header);
    expose_any_copy(arguments);
    if (detail::has_compiled_layout()) {
      const detail::known_layout* layout = detail::compiled_layout();
      const u8* whole = detail::to_pointer(envelope.address);
      const u8* values = detail::known_values_fit(layout->header, sizeof arguments)
                             ? parameters + sizeof(cuvarargs_header)
                             : whole + (envelope.header.bytes - layout->header.lane_ends[4]);
      const bool is_here = Declaration::never_spills || whole == nullptr;
      const u8* base = is_here ? parameters + detail::known_value_bytes(layout->header) : whole;
      list_ = {detail::list_view::known(*layout, values, base), envelope.mailbox};
      list_.is_inline = Declaration::never_spills;
      return;
    }
    if constexpr (Declaration::never_spills) {
      parameters_ = parameters;
      list_ = {{parameters, envelope.header}, envelope.mailbox};
      list_.is_inline = true;
    } else {
      open(envelope, parameters);
    }
    if constexpr (sizeof...(Group) != 0) {
      declared_ = detail::declared_place::first_in<Declaration>(list_, envelope);
    } else if constexpr (Declaration::never_spills) {
      // A launch from C may not know what the kernel declares.
      if (detail::rarely(envelope.address != 0)) list_.fail(0, {CUVARARGS_DOES_NOT_FIT});
    }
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
    detail::source list = list_;
    if (parameters_ != nullptr) list.header = detail::list_view::of(parameters_).header;
    return list;
  }

  template <typename... Ts>
  CUVARARGS_INLINE group_range<Ts...> unchecked_groups() const {
    if (!declared_.holds_groups<Ts...>()) return {as_given(), next_.index};
    return {list_, next_.index, declared_.are_inspected<Ts...>()};
  }

  template <typename... Ts>
  CUVARARGS_INLINE bool are_checked(const group_range<Ts...>& groups) const {
    return declared_.holds_groups<Ts...>() || groups.is_summarized();
  }

  // With the header that the list itself has.
  template <typename... Ts>
  CUVARARGS_INLINE group_range<Ts...> checked_groups() const {
    detail::source list = as_given();
    if (list_.is_known) {
      list_.require(group_range<Ts...>::check(list, next_));
    } else {
      list_.require_unchanged();
      list_.require(group_range<Ts...>::check_out_of_line(list_.base, next_));
      if (!list_.is_inline) list.fetch_header_if_live(elsewhere_);
    }
    return {list, next_.index};
  }

  CUVARARGS_INLINE void require_index(size_t index) const {
    list_.require_version();
    list_.require_index(index);
  }

  CUVARARGS_INLINE bool suits_constant_cache() const {
    const bool is_long = as_given().header.bytes > tuning::constant_cache_bytes;
    const bool is_wide = detail::grid_width() >= tuning::blocks_in_two_waves;
    const bool crowds = is_long & is_wide;
    return list_.is_inline | (list_.in_parameters & !crowds);
  }

  template <typename T>
  CUVARARGS_INLINE detail::argument checked_next() const {
    if (declared_.holds<T>()) {
      if (detail::rarely(declared_.is_at_end()))
        list_.fail(0, {CUVARARGS_OUT_OF_ARGUMENTS, size(), size()});
      return declared_.next<T>(list_, next_.index);
    }
    require_index(next_.index);
    const detail::located found = list_.locate(next_);
    detail::require_type<T>(list_, next_.index, found.type);
    return {list_, next_.index, found.offset};
  }

  CUVARARGS_INLINE void advance(const detail::list_view& list) {
    list.advance(next_);
    declared_.advance();
  }

  CUVARARGS_INLINE void go_to_end() {
    next_.index = list_.header.count;
    declared_.go_to_end();
  }

  template <typename... Ts, typename Function>
  CUVARARGS_INLINE void visit_all(const detail::source& list, Function& function) {
    while (next_.index != list.header.count) visit_as(list, function, visited<Ts...>{});
  }

  // There is a next argument. `list` is the reader's, perhaps through another cache.
  template <typename Function, typename... Ts>
  CUVARARGS_INLINE decltype(auto) visit_as(const detail::source& list, Function& function,
                                           detail::types<Ts...> /*types*/) {
    list.require_unchanged();
    const detail::located found = list.locate(next_);
    return visit_first<detail::types<Ts...>, Ts...>(function, {list, next_.index, found.offset},
                                                    found.type);
  }

  CUVARARGS_ANY_CALLER
  template <typename All, typename T, typename... Others, typename Function>
  CUVARARGS_INLINE decltype(auto) visit_first(Function& function, const detail::argument& next,
                                              detail::u64 type) {
    if (!detail::reads_as<T>(next, type)) {
      if constexpr (sizeof...(Others) > 0) {
        return visit_first<All, Others...>(function, next, type);
      } else {
        list_.fail(next.index, {CUVARARGS_TYPE_MISMATCH, 0, type}, detail::spelling_of<All>());
      }
    }
    detail::result<T> value = detail::codec<T>::decode(next);
    advance(next.list);
    return function(static_cast<detail::result<T>&&>(value));
  }

  detail::source list_{};
  detail::cursor next_;
  detail::declared_place declared_;
  // `list_.base` again, by address space.
  const u8* parameters_ = nullptr;
  const u8* slab_ = nullptr;
  const u8* elsewhere_ = nullptr;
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
