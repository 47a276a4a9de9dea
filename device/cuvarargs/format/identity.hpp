// Maps a C++ type to its cuvarargs_type.
#pragma once

#include <cuvarargs/format/type_rules.hpp>

namespace cuvarargs {

// Specialise it, where host and device code both see it, with one of
//   static constexpr const char* name = "geo::point";   to name a type
//   using alias = __nv_bfloat16;                        to make it the same as another
template <typename T>
struct identity {};

namespace detail {

template <typename T, typename = void>
inline constexpr bool has_alias = false;
template <typename T>
inline constexpr bool has_alias<T, void_t<typename identity<T>::alias>> = true;

template <typename T, typename = void>
inline constexpr bool has_given_name = false;
template <typename T>
inline constexpr bool has_given_name<T, void_t<decltype(identity<T>::name)>> = true;

template <typename T, typename = void>
inline constexpr bool is_complete = false;
template <typename T>
inline constexpr bool is_complete<T, void_t<decltype(sizeof(T))>> = true;

// 0 for every type but the language's own numbers.
template <typename T>
inline constexpr u64 builtin_type = 0;
#define CUVARARGS_BUILTIN(T, code) \
  template <>                      \
  inline constexpr u64 builtin_type<T> = CUVARARGS_SCALAR(code, 8 * sizeof(T), 1)
#define CUVARARGS_INTEGER(T) \
  CUVARARGS_BUILTIN(T, static_cast<T>(-1) < static_cast<T>(1) ? CUVARARGS_INT : CUVARARGS_UINT)
CUVARARGS_BUILTIN(bool, CUVARARGS_BOOL);
CUVARARGS_BUILTIN(float, CUVARARGS_FLOAT);
CUVARARGS_BUILTIN(double, CUVARARGS_FLOAT);
CUVARARGS_INTEGER(char);
CUVARARGS_INTEGER(signed char);
CUVARARGS_INTEGER(unsigned char);
CUVARARGS_INTEGER(short);
CUVARARGS_INTEGER(unsigned short);
CUVARARGS_INTEGER(int);
CUVARARGS_INTEGER(unsigned);
CUVARARGS_INTEGER(long);
CUVARARGS_INTEGER(unsigned long);
CUVARARGS_INTEGER(long long);
CUVARARGS_INTEGER(unsigned long long);
CUVARARGS_INTEGER(wchar_t);
CUVARARGS_INTEGER(char16_t);
CUVARARGS_INTEGER(char32_t);
#ifdef __cpp_char8_t
CUVARARGS_INTEGER(char8_t);
#endif
#ifdef __SIZEOF_INT128__
CUVARARGS_INTEGER(__int128_t);
CUVARARGS_INTEGER(__uint128_t);
#endif
#undef CUVARARGS_INTEGER
#undef CUVARARGS_BUILTIN

// The number types of CUDA's headers, by their global names; 0 for any other name.
CUVARARGS_HOST_DEVICE constexpr u64 cuda_scalar_named(text name) {
  if (name == "__half") return CUVARARGS_SCALAR(CUVARARGS_FLOAT, 16, 1);
  if (name == "__half2") return CUVARARGS_SCALAR(CUVARARGS_FLOAT, 16, 2);
  if (name == "__nv_bfloat16") return CUVARARGS_SCALAR(CUVARARGS_BFLOAT, 16, 1);
  if (name == "__nv_bfloat162") return CUVARARGS_SCALAR(CUVARARGS_BFLOAT, 16, 2);
  if (name == "__nv_fp8_e4m3") return CUVARARGS_SCALAR(CUVARARGS_FLOAT8_E4M3, 8, 1);
  if (name == "__nv_fp8_e5m2") return CUVARARGS_SCALAR(CUVARARGS_FLOAT8_E5M2, 8, 1);

  struct family {
    text stem;
    u64 code;
    u64 bits;
  };
  const family families[] = {{"char", CUVARARGS_INT, 8},      {"uchar", CUVARARGS_UINT, 8},
                             {"short", CUVARARGS_INT, 16},    {"ushort", CUVARARGS_UINT, 16},
                             {"int", CUVARARGS_INT, 32},      {"uint", CUVARARGS_UINT, 32},
                             {"long", CUVARARGS_INT, 64},     {"ulong", CUVARARGS_UINT, 64},
                             {"longlong", CUVARARGS_INT, 64}, {"ulonglong", CUVARARGS_UINT, 64},
                             {"float", CUVARARGS_FLOAT, 32},  {"double", CUVARARGS_FLOAT, 64}};
  for (const family& each : families) {
    if (!starts_with(name, each.stem)) continue;
    const text suffix = slice(name, each.stem.size(), name.size());
    // A number's type does not hold so large an alignment, and a struct's does.
    if (suffix == "4_32a") return struct_type(hash_text(name), 32, 32);
    if (suffix == "4_16a" || (suffix.size() == 1 && suffix[0] >= '1' && suffix[0] <= '4')) {
      return CUVARARGS_SCALAR(each.code, each.bits, static_cast<u64>(suffix[0] - '0'));
    }
  }
  return 0;
}

template <typename T>
struct tag {
  using type = T;
};

template <typename T>
CUVARARGS_HOST_DEVICE constexpr u64 complex_type(tag<T> /*type*/) {
  return 0;
}
template <template <typename> class Class, typename Real>
CUVARARGS_HOST_DEVICE constexpr u64 complex_type(tag<Class<Real>> /*type*/) {
  constexpr u64 real = builtin_type<Real>;
  const bool is_complex =
      scalar_of(real).code == CUVARARGS_FLOAT &&
      (is_named<Class<Real>>("cuda::std::complex") || is_named<Class<Real>>("std::complex") ||
       is_named<Class<Real>>("thrust::complex"));
  return is_complex ? CUVARARGS_SCALAR(CUVARARGS_COMPLEX, 2 * scalar_of(real).bits, 1) : 0;
}

// 0 unless T is a number or a vector of numbers.
template <typename T>
CUVARARGS_HOST_DEVICE constexpr u64 number_type() {
  if constexpr (__is_class(T)) {
    return name_of<T>().scoped ? complex_type(tag<T>{}) : cuda_scalar_named(name_of<T>().last);
  } else {
    return builtin_type<T>;
  }
}

// Hashes a name. Template arguments are hashed as types and numbers, since their spellings differ.
template <typename T>
CUVARARGS_HOST_DEVICE constexpr u64 hash_name();

template <typename T>
struct name_parts {
  static constexpr bool known = !name_of<T>().is_template;
  static constexpr u64 hash = name_of<T>().hash;
};

template <typename Instance, u64... Arguments>
struct template_parts {
  CUVARARGS_HOST_DEVICE static constexpr u64 combine() {
    u64 result = name_of<Instance>().hash;
    ((result = mix(result, Arguments)), ...);
    return result;
  }
  static constexpr bool known = true;
  static constexpr u64 hash = combine();
};

template <template <typename...> class Class, typename... Ts>
struct name_parts<Class<Ts...>> : template_parts<Class<Ts...>, hash_name<Ts>()...> {};
template <template <auto, auto...> class Class, auto N, auto... Ns>
struct name_parts<Class<N, Ns...>>
    : template_parts<Class<N, Ns...>, static_cast<u64>(N), static_cast<u64>(Ns)...> {};
template <template <typename, auto, auto...> class Class, typename T, auto N, auto... Ns>
struct name_parts<Class<T, N, Ns...>>
    : template_parts<Class<T, N, Ns...>, hash_name<T>(), static_cast<u64>(N),
                     static_cast<u64>(Ns)...> {};

template <typename T>
struct compound {
  static constexpr bool is_pointer = false;
  static constexpr bool is_array = false;
};
template <typename T>
struct compound<T*> : compound<void> {
  static constexpr bool is_pointer = true;
  using inner = T;
};
template <typename T, size_t N>
struct compound<T[N]> : compound<void> {
  static constexpr bool is_array = true;
  static constexpr size_t length = N;
  using inner = T;
};

template <typename T>
struct function_parts {
  static constexpr bool is_function = false;
};
template <typename Result, typename... Parameters, bool NoThrow>
struct function_parts<Result(Parameters...) noexcept(NoThrow)> {
  static constexpr bool is_function = true;
  CUVARARGS_HOST_DEVICE static constexpr u64 hash() {
    u64 result = mix(hash_name<Result>(), '(');
    ((result = mix(result, hash_name<Parameters>())), ...);
    return result;
  }
};

template <typename T>
struct referred_to {
  static constexpr bool is_reference = false;
};
template <typename T>
struct referred_to<T&> {
  static constexpr bool is_reference = true;
  using inner = T;
};

template <typename T>
inline constexpr bool is_void = false;
template <>
inline constexpr bool is_void<void> = true;

template <typename T>
CUVARARGS_HOST_DEVICE constexpr u64 hash_name() {
  using U = bare<T>;
  if constexpr (is_const<T>) {
    return mix(hash_name<U>(), 'c');
  } else if constexpr (has_alias<U>) {
    return hash_name<typename identity<U>::alias>();
  } else if constexpr (has_given_name<U>) {
    return hash_given_name(identity<U>::name);
  } else if constexpr (compound<U>::is_pointer) {
    return mix(hash_name<typename compound<U>::inner>(), '*');
  } else if constexpr (compound<U>::is_array) {
    return mix(mix(hash_name<typename compound<U>::inner>(), '['), compound<U>::length);
  } else if constexpr (referred_to<U>::is_reference) {
    return mix(hash_name<typename referred_to<U>::inner>(), '&');
  } else if constexpr (function_parts<U>::is_function) {
    return function_parts<U>::hash();
  } else if constexpr (is_void<U>) {
    return void_type;
  } else if constexpr (number_type<U>() != 0) {
    return number_type<U>();
  } else if constexpr (__is_class(U) || __is_union(U) || __is_enum(U)) {
    static_assert(name_of<U>().portable && name_parts<U>::known,
                  "cuvarargs: compilers spell this type's name differently. Use a named struct, or "
                  "name it: template <> struct cuvarargs::identity<T> { static constexpr const "
                  "char* name = \"...\"; };");
    return name_parts<U>::hash;
  } else {
    static_assert(never<T>,
                  "cuvarargs: this type means nothing on the device. Write double for long double, "
                  "static_cast<T*>(nullptr) for nullptr, and an enum or an index for "
                  "a member pointer; or specialise cuvarargs::push_as");
    return 0;
  }
}

template <typename T>
CUVARARGS_HOST_DEVICE constexpr u64 compute_type() {
  if constexpr (has_alias<T>) {
    using alias = typename identity<T>::alias;
    static_assert(sizeof(T) == sizeof(alias), "cuvarargs: an alias must have the same size");
    return compute_type<alias>();
  } else if constexpr (compound<T>::is_pointer) {
    using pointee = typename compound<T>::inner;
    constexpr u64 inner = compute_type<bare<pointee>>();
    static_assert(can_point_to(inner), "cuvarargs: pointers go three deep; cast this one to void*");
    return pointer_to(inner, is_const<pointee>);
  } else if constexpr (is_void<T>) {
    return void_type;
  } else if constexpr (function_parts<T>::is_function) {
    return function_type(hash_name<T>());
  } else if constexpr (!is_complete<T>) {
    static_assert(never<T>,
                  "cuvarargs: a pointer must point to a complete object type. Include its "
                  "definition, or cast the pointer to void*");
    return void_type;
  } else if constexpr (number_type<T>() != 0 && element_size(number_type<T>()) == sizeof(T)) {
    return number_type<T>();
  } else {
    return struct_type(hash_name<T>(), sizeof(T), alignof(T));
  }
}

// A matrix that holds its elements, as Eigen's of a fixed size do.
template <typename T, typename = void>
inline constexpr bool is_fixed_matrix = false;
template <typename T>
inline constexpr bool is_fixed_matrix<T, void_t<typename T::PlainObject, typename T::Scalar>> =
    static_cast<int>(T::SizeAtCompileTime) > 0 && __is_base_of(typename T::PlainObject, T) &&
    sizeof(T) == T::SizeAtCompileTime * sizeof(typename T::Scalar);

template <typename T, typename = void>
inline constexpr bool is_iterator = false;
template <typename T>
inline constexpr bool is_iterator<T, void_t<typename T::iterator_category>> = true;

// Whether a copy of a T's bytes is a T. Some such types write their own copy or assignment.
template <typename T>
CUVARARGS_HOST_DEVICE constexpr bool is_its_bytes() {
  if constexpr (__is_trivially_copyable(T)) {
    return true;
  } else if constexpr (is_iterator<T>) {
    return __is_trivially_constructible(T, const T&);
  } else {
    return number_type<T>() != 0 || has_alias<T> || is_fixed_matrix<T>;
  }
}

template <typename T>
struct innermost_of {
  using type = T;
};
template <typename T>
struct innermost_of<T*> : innermost_of<bare<T>> {};

}  // namespace detail

// The type of a value of T, or of the elements of a view of T.
template <typename T>
inline constexpr cuvarargs_type type_of = detail::compute_type<detail::bare<T>>();

}  // namespace cuvarargs
