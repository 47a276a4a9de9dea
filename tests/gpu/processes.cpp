// Runs gpu/scenarios.cu and gpu/part.cu. A scenario prints an error as its status and message.
#include "support/checks.hpp"
#include "support/process.hpp"

namespace {

std::string scenario(const std::string& name, const std::string& environment = "") {
  return output_of(environment + " \"$SCENARIOS\" " + name);
}

void check_start(const std::string& output, const std::string& expected) {
  CHECK(output.substr(0, expected.size()) == expected);
}

}  // namespace

TEST_CASE("a failed read on the device comes back with its index and both types") {
  CHECK(scenario("wrong-type") == "10 argument 3: expected float, found double\n");
  CHECK(scenario("wrong-struct") == "10 argument 0: expected geo::size, found geo::point\n");
  CHECK(scenario("wrong-group") == "10 argument 2: expected float, found __half\n");
}

TEST_CASE("reading past the arguments, the names or the rows is a fault") {
  CHECK(scenario("too-many") == "11 argument 2: the list has only 2\n");
  CHECK(scenario("wrong-name") == "13 no argument is named \"d\"\n");
  CHECK(scenario("wrong-row") == "14 argument 0: row 4 is out of range, as there are 4\n");
}

TEST_CASE("R11: a slab alone never gives an earlier list in place of the latest") {
  check_start(scenario("not-in-slab"), "19 the slab's latest upload went to a device buffer");
}

TEST_CASE("a kernel prints its list") {
  check_start(
      scenario("print"),
      "2: int16 -2\n3: text \"hi\"\n4: view of rank 1, 2 elements\n5: pointer 0x10\n6: true\n"
      "7: float32 2.5\n8: uint32 7\n2 7 ");
}

TEST_CASE("any CUDA check sees a fault, and it is printed at exit if nobody asked") {
  const std::string output = scenario("unasked");
  CHECK(contains(output, "1\n"));
  CHECK(contains(output, "cuvarargs: a kernel stopped: argument 0: the list has only 0\n"));
}

TEST_CASE("E1: a fault is printed when the program's own check aborts") {
  const std::string output = scenario("abort");
  check_start(output, "cuvarargs: a kernel stopped: argument 0: the list has only 0\n");
  CHECK(contains(output, "status "));
}

TEST_CASE("E2: a child is told that its parent had started CUDA") {
  check_start(scenario("fork-after-runtime"), "46 this process was forked after CUDA had started");
}

TEST_CASE("last_fault needs no wait, and later launches report the fault too") {
  CHECK(scenario("last-fault") ==
        "11 argument 0: the list has only 0\nargument 0: the list has only 0\n");
}

TEST_CASE("a parameter without __grid_constant__ is named") {
  check_start(scenario("large-copy"), "34 declare the last parameter of copies_its_list<");
  CHECK(scenario("small-copy").empty());
}

TEST_CASE("a kernel for another format version says to rebuild it") {
  check_start(scenario("other-version"),
              "33 the kernel was built for format version 3, and the list has version 2");
}

TEST_CASE("a kernel for another GPU names both architectures") {
  const std::string output = scenario("other-gpu");
  if (output.empty()) {
    MESSAGE("skipped: this GPU is the one that the kernel was built for");
    return;
  }
  check_start(output, "42 the kernel has no code for this GPU, which is sm_");
  CHECK_MESSAGE(contains(output, "built for sm_75: compile the kernel with -arch=sm_"), output);
}

TEST_CASE("a hidden GPU is reported") {
  check_start(scenario("bare-launch", "CUDA_VISIBLE_DEVICES="), "41 the driver sees no GPU");
}

TEST_CASE("the environment turns the pointer check on for every launch") {
  const std::string output = scenario("host-pointer", "CUVARARGS_CHECK_POINTERS=1");
  check_start(output, "32 argument 1: this int* reaches 0x");
  CHECK(contains(output, "\n6\n"));
}

TEST_CASE("a program may exit with residents alive, and with work running") {
  CHECK(scenario("exit") == "6\n");
  CHECK(scenario("exit-running") == "6\n");
}

TEST_CASE("launches go on after cudaDeviceReset, and old residents are refused") {
  CHECK(scenario("reset") ==
        "6\n9\n45 the resident was uploaded before its device was reset: upload the list again\n1 "
        "1\n");
}

TEST_CASE("a child may launch unless its parent has") {
  const std::string output = scenario("fork");
  check_start(output, "6\n6\n46 this process was forked after CUDA had started");
  CHECK(contains(output, "or exec\n6\n"));
}

TEST_CASE("two files with their own slabs and default streams link, with and without -rdc") {
  CHECK(output_of("\"$TWO_PARTS\"") == "3 30 30\n");
  CHECK(output_of("\"$TWO_PARTS_RDC\"") == "3 30 30\n");
}

TEST_CASE("a child kernel reads a list_ref, and a list that its parent made") {
  CHECK(output_of("\"$CHILD_KERNEL\"") == "3 30 299\n");
}

TEST_CASE("a read that only some threads make faults alike in a program's two kernels") {
  const std::string fault = "10 argument 1: expected float, found double (its name is \"rate\")\n";
  CHECK(scenario("programs-fault-alike") == "1 " + fault);
  CHECK(output_of("GENERIC=1 \"$SCENARIOS\" programs-fault-alike") == "0 " + fault);
}

TEST_CASE("V13: a record crosses from one shared library to another, unless its fields differ") {
  CHECK(scenario("records-between-plugins") ==
        "-10 argument 1: swapped: expected field 0 to be high, found low\n101 \n");
}

TEST_CASE("two shared libraries with their own runtimes launch, and are unloaded") {
  CHECK(scenario("plugins") == "3 30 3 30 6\n");
}
