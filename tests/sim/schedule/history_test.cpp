#include <gtest/gtest.h>

#include <random>
#include <set>

#include "sim/schedule/ordering.hpp"

namespace spillcast {
namespace {

TEST(AccessHistory, AgreesWithARecordOfEachByteHoweverItIsCut) {
  struct Byte {
    Turn writer = -1;
    Turn reader = -1;
  };
  std::vector<Byte> bytes(3000);
  AccessHistory history;
  std::minstd_rand random(1);
  for (Turn turn = 0; turn < 3000; ++turn) {
    const auto start = static_cast<Bytes>(random() % 2500);
    const Bytes end = start + 1 + static_cast<Bytes>(random() % (turn % 100 == 99 ? 500 : 3));
    const bool writes = random() % 2 == 0;
    std::set<Turn> expected;
    for (Bytes at = start; at < end; ++at) {
      expected.insert({bytes[at].writer, writes ? bytes[at].reader : -1});
      bytes[at] = writes ? Byte{turn, -1} : Byte{bytes[at].writer, turn};
    }
    expected.erase(-1);
    std::vector<Turn> found;
    writes ? history.write(start, end, turn, found) : history.read(start, end, turn, 0, found);
    ASSERT_EQ(std::set(found.begin(), found.end()), expected) << "turn " << turn;
  }
}

}  // namespace
}  // namespace spillcast
