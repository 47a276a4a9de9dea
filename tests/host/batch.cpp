// The mapping from blocks to items, which is the same code on the CPU.
#include <cuvarargs/batch/batch.hpp>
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
    return {index, cuvarargs::detail::item_at<item>(tensors.table().bytes().data(), index).ending,
            0, 0};
  }
  return cuvarargs::detail::further_chunk(tensors.table().bytes().data(), tensors.all(), index);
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
      const auto [item, length, offset, long_item] = chunk_of(tensors, block);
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

TEST_CASE(
    "each item's launch is the first after those of the earlier items that it conflicts with") {
  struct item {
    std::size_t length, written, read;
  };
  const auto overlap = [](const item& left, std::size_t left_at, const item& right,
                          std::size_t right_at) {
    return std::max(left_at, right_at) < std::min(left_at + left.length, right_at + right.length);
  };
  std::mt19937 random{1};
  for (int round = 0; round < 400; ++round) {
    std::vector<item> items(random() % 200);
    std::vector<unsigned> expected(items.size());
    cuvarargs::batch<char*, const char*, unsigned> tensors;
    const std::size_t room = std::size_t{1} << (8 + round % 30);
    for (std::size_t index = 0; index < items.size(); ++index) {
      item& own = items[index] = {random() % 50, random() % room, random() % room};
      if (overlap(own, own.written, own, own.read)) own.read = own.written;
      for (std::size_t earlier = 0; earlier < index; ++earlier) {
        const item& other = items[earlier];
        if (overlap(own, own.written, other, other.written) ||
            overlap(own, own.written, other, other.read) ||
            overlap(own, own.read, other, other.written)) {
          expected[index] = std::max(expected[index], expected[earlier] + 1);
        }
      }
      tensors.add(own.length, somewhere + own.written, somewhere + own.read,
                  static_cast<unsigned>(index));
    }
    std::vector<unsigned> found(items.size());
    const auto& launches = tensors.plan().launches;
    for (unsigned launch = 0; launch < launches.size(); ++launch) {
      for (unsigned each = 0; each < launches[launch].items; ++each) {
        using stored = cuvarargs::detail::item_of<char*, const char*, unsigned>;
        const auto& entry = cuvarargs::detail::item_at<stored>(
            tensors.reordered_table().bytes().data(), launches[launch].first_item + each);
        found[cuvarargs::detail::value_in<2>(entry)] = launch;
      }
    }
    REQUIRE(found == expected);
  }
}

TEST_CASE("items may share what they only read, and a per-item pointer counts as read") {
  cuvarargs::batch<char*, const char*, cuvarargs::per_item<char*>> tensors;
  for (int item = 0; item < 100000; ++item)
    tensors.add(1, somewhere + 2 + item, somewhere, somewhere + 1);
  CHECK(tensors.plan().launches.empty());
  tensors.add(1, somewhere + 1, somewhere, nullptr);
  CHECK(tensors.plan().launches.size() == 2);
}
