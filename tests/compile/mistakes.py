"""Code that must not compile, each beside a twin that does: mistakes.py COMPILER FLAG..."""

import subprocess
import sys
import tempfile
from pathlib import Path

PRELUDE = """
#include <cuvarargs/cuvarargs.hpp>
#include <optional>
#include <span>
#include <variant>
using namespace cuvarargs;
struct owner { std::vector<int> values; };
struct plain { int value; };
struct undefined;
struct alignas(256) wide { int value; };
struct huge { char bytes[70000]; };
template <typename T> struct outer { struct inner { int value; }; };
template <> struct cuvarargs::identity<outer<char>::inner> {
  static constexpr const char* name = "inner";
};
struct on_device { float* data(); const float* data() const; size_t size() const; void stream(); };
struct gappy { const int* data() const; size_t size() const; int stride; };
struct column final { const int* data() const; size_t size() const; size_t at, n, gap; };
struct grid { const int* data() const; int size() const; int* operator[](int) const; int n[9]; };
struct picture : on_device { int pitch; };
struct model { std::string name; on_device weights; };
template <> struct cuvarargs::push_as<model> {
  static auto convert(const model& m) { return std::tie(m.name, m.weights); }
};
extern on_device d;
extern list l;
extern std::vector<int> v;
extern varargs_reader r;
extern int* p;
void kernel(int*, varargs<>);
void ordinary(int*, int);
void counted(int*, int, varargs<>);
void late(varargs<int, once<int>>);
void early(varargs<once<int>, int>);
struct fielded { int a; std::variant<int, float> either; on_device weights; };
struct named_one { int a; };
CUVARARGS_FIELDS(named_one, a);
void flagged(bool, varargs<>);
"""

# The mistake, its twin, and what the first error must say.
CASES = [
    ("batch<int*>{}.add(p)", "batch<int*>{}.add(1, p)", "give a view for each array"),
    ("batch<mixed<float, const int>>{}", "batch<mixed<float, int>>{}", "const, or none"),
    (
        "batch<int*, optional_column<int>>{}",
        "batch<optional_column<int*>>{}",
        "optional_column<T*>",
    ),
    ("l.push(owner{})", "l.push(owner{}.values)", "Specialise cuvarargs::push_as"),
    ("l.push(std::vector<owner>{})", "l.push(std::vector<plain>{})", "not trivially copyable"),
    ("l.push(std::span{v})", "l.push(copy(std::span{v}))", "holds a host address"),
    ("l.push(v.begin())", "l.push(*v.begin())", "holds a host address"),
    ("l.push(std::ref(v[0]))", "l.push(v[0])", "holds a host address"),
    ("auto i = {1, 2}; l.push(i)", "auto i = {1, 2}; l.push(copy(i))", "holds a host address"),
    ("l.push(std::optional{std::span{v}})", "l.push(std::optional{1})", "holds a host address"),
    (
        "l.push(std::vector<std::string_view>{})",
        "l.push(std::vector<std::string>{})",
        "holds a host address",
    ),
    ("l.push(on_device{})", "l.push(d)", "temporary would free it"),
    ('l.push(named("a", on_device{}))', 'l.push(named("a", d))', "temporary"),
    ("l.push(std::pair{1, on_device{}})", "l.push(std::tie(d))", "temporary"),
    ("l.push(std::variant<on_device>{})", "std::variant<on_device> o; l.push(o)", "temporary"),
    ("l.push(std::optional<on_device>{})", "std::optional<on_device> o; l.push(o)", "temporary"),
    ("launch(kernel, {1, 1}, p, on_device{})", "launch(kernel, {1, 1}, p, d)", "temporary"),
    ("l.push(copy(d))", "l.push(copy(v))", "copy takes host memory"),
    ("l.push(copy(gappy{}))", "l.push(copy(gappy{}.data(), 1))", "cannot tell where"),
    ("l.push(copy(column{}))", "l.push(copy(column{}.data(), 1))", "cannot tell where"),
    ("l.push(copy(grid{}))", "l.push(copy(grid{}.data(), 1))", "cannot tell where"),
    ("picture x; l.push(x)", "picture x; l.push(pitched(x.data(), 1, 1, 4))", "not be neighbours"),
    ("l.push(model{})", "model m; l.push(m)", "temporary would free"),
    ("l.push(std::nullopt)", "l.push(std::optional<int>{})", "what is absent"),
    ('l.push(std::vector{named("a", 1)})', 'l.push(std::tuple{named("a", 1)})', "host address"),
    ("launch(late, {1, 1})", "launch(early, {1, 1})", "comes first"),
    ("r.next<record<plain>>()", "r.next<record<named_one>>()", "CUVARARGS_FIELDS"),
    ("} CUVARARGS_FIELDS(plain, size); void more() {", "l.push(named_one{})", "size"),
    ("} CUVARARGS_FIELDS(plain, value, value); void more() {", "l.push(plain{})", "redeclaration"),
    (
        "} CUVARARGS_FIELDS(fielded, either); void more() { l.push(fielded{})",
        "l.push(fielded{}.either)",
        "must read as one type",
    ),
    (
        "} CUVARARGS_FIELDS(fielded, weights); void more() { l.push(fielded{})",
        "fielded f; l.push(f.weights)",
        "temporary",
    ),
    ("make_list(plain{})", "make_list(1, p)", "numbers, enums and pointers"),
    ("l.push(kernel)", "l.push(opaque(&kernel))", "address on the host"),
    (
        "auto a = as_parameter(l, 0); kernel(p, a)",
        "kernel(p, as_parameter(l, 0))",
        "could not convert",
    ),
    ("l.push(1.0L)", "l.push(1.0)", "Write double for long double"),
    ("l.push(nullptr)", "l.push(static_cast<int*>(nullptr))", "static_cast<T*>(nullptr)"),
    ("l.push((undefined*)p)", "l.push((void*)p)", "cast the pointer to void*"),
    ("l.push([] {})", "l.push(opaque([] {}))", "struct cuvarargs::identity<T>"),
    ("l.push(outer<int>::inner{})", "l.push(outer<char>::inner{})", "cuvarargs::identity<T>"),
    ("l.push(std::vector<wide>{})", "l.push(wide{})", "to at most 128 bytes"),
    ("l.push(huge{})", "l.push(huge{}.bytes)", "at most 65535 bytes"),
    ('l.push(named("a", named("b", 1)))', 'l.push(named("a", 1))', "has one name"),
    ("r.next<std::vector<int>>()", "r.next<cuda::std::span<const int>>()", "span<const T>"),
    ("r.next<std::string_view>()", "r.next<text>()", "cuvarargs::text"),
    ("varargs_reader{list{}}", "varargs_reader{l}", "deleted function"),
    ("launch(kernel, {1, 1}, p, 1, l)", "launch(kernel, {1, 1}, p, 1, nested(l))", "nested(list)"),
    ("launch(kernel, {1, 1})", "launch(kernel, {1, 1}, p)", "ordinary parameters"),
    ("launch(kernel, {1, 1}, 1.5)", "launch(kernel, {1, 1}, nullptr, 1.5)", "of its type"),
    ("launch(kernel, {1, 1}, l)", "launch(kernel, {v.size(), *p}, p, l)", "and then the list"),
    ("launch(counted, {1, 1}, p, 2.5)", "launch(counted, {1, 1}, p, v.size(), 2.5)", "ordinary"),
    ("launch(flagged, {1, 1}, p)", "launch(flagged, {1, 1}, true, p)", "ordinary parameters"),
    ("r.next<float&>()", "volatile int i = 0; launch(kernel, {{2, *p}, 1}, p, i)", "the &"),
    ("launch(ordinary, {1, 1}, p, 1)", "call(ordinary, {1, 1}, p, 1)", "with cuvarargs::call"),
]


def main():
    with tempfile.TemporaryDirectory() as folder:
        header = Path(folder) / "prelude.hpp"
        header.write_text(PRELUDE)
        compiler = [*sys.argv[1:], "-std=c++20", "-Werror=narrowing"]
        subprocess.run([*compiler, "-x", "c++-header", header], check=True)

        def first_error(code):
            command = [*compiler, "-include", header, "-fsyntax-only", "-x", "c++", "-"]
            source = f"void test() {{ {code} }}"
            result = subprocess.run(command, input=source, capture_output=True, text=True)
            return next((line for line in result.stderr.splitlines() if "error" in line), "")

        twins = first_error("".join(f"{{ {twin}; }}\n" for _, twin, _ in CASES))
        print(f"1..{len(CASES) + 1}")
        print(f"{'not ok' if twins else 'ok'} 1 - every twin compiles {twins}")
        for number, (mistake, _, advice) in enumerate(CASES, 2):
            error = first_error(mistake + ";")
            print(f"ok {number} - {mistake}" if advice in error else f"not ok {number} - {error}")


main()
