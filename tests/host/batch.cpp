// The mapping from blocks to items, which is the same code on the CPU.
#include <cuvarargs/batch.hpp>
#include <random>
#include <set>

#include "support/checks.hpp"

using cuvarargs::chunk_length;

namespace {

using batch = cuvarargs::batch<char*, float>;
char* const somewhere = reinterpret_cast<char*>(0x1000);

cuvarargs::detail::chunk chunk_of(const batch& tensors, std::size_t block) {
  using item = cuvarargs::detail::item_of<char*, float>;
  const auto index = static_cast<unsigned>(block);
  if (block < tensors.size()) {
    return {index,
            cuvarargs::detail::item_at<item>(tensors.table().bytes().data(), index).first_length,
            0};
  }
  return cuvarargs::detail::further_chunk<item>(cuvarargs::varargs_reader{tensors.table()},
                                                index - static_cast<unsigned>(tensors.size()));
}

}  // namespace

TEST_CASE("every chunk of every item gets exactly one block") {
  std::mt19937 random{1};
  batch tensors;
  for (int round = 0; round < 300; ++round) {
    tensors.clear();
    std::multiset<std::array<std::size_t, 3>> expected;
    for (std::size_t item = 0, items = random() % 40; item < items; ++item) {
      const std::size_t edge = random() % 4 * chunk_length + random() % 3;
      const std::size_t length = edge == 0 ? 0 : edge - 1;
      tensors.add(length, somewhere, 0);
      for (std::size_t offset = 0; offset == 0 || offset < length; offset += chunk_length) {
        expected.insert({item, offset, std::min<std::size_t>(length - offset, chunk_length)});
      }
    }
    decltype(expected) found;
    for (std::size_t block = 0; block < tensors.blocks(); ++block) {
      const auto [item, length, offset] = chunk_of(tensors, block);
      found.insert({item, offset, length});
    }
    REQUIRE(found == expected);
  }
}

TEST_CASE("a batch's table grows with its items, not with their lengths") {
  batch small;
  batch huge;
  small.add(chunk_length + 1, somewhere, 0);
  huge.add((1ULL << 40) + 1, somewhere, 0);
  CHECK(huge.table().bytes().size() == small.table().bytes().size());
  CHECK(chunk_of(huge, huge.blocks() - 1).offset == 1ULL << 40);
}

TEST_CASE("a batch that was moved from or assigned to never gives an old table") {
  batch reused;
  std::vector<batch> saved(1);
  for (unsigned length = 1; length < 5; ++length) {
    reused.add(length, somewhere, 0);  // NOLINT(bugprone-use-after-move): it is left empty
    CHECK(chunk_of(reused, 0).length == length);
    length % 2 == 0 ? saved.back() = std::move(reused) : saved.emplace_back(std::move(reused));
    CHECK(chunk_of(saved.back(), 0).length == length);
  }
}

TEST_CASE("a batch refuses a bad item and stays as it was") {
  cuvarargs::batch<float*> tensors;
  auto* aligned = reinterpret_cast<float*>(0x1000);
  tensors.add(0, nullptr);
  CHECK_REFUSED(NULL_VIEW, "argument 1", tensors.add(3, nullptr));
  CHECK_REFUSED(MISALIGNED, "0x1001", tensors.add(3, reinterpret_cast<float*>(0x1001)));
  CHECK_REFUSED(INVALID_ARGUMENT, "length is negative", tensors.add(~std::size_t{0}, aligned));
  CHECK((tensors.size() == 1 && tensors.blocks() == 1));
}
