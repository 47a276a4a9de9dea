#include <cuvarargs/cuvarargs.hpp>

#include "support/checks.hpp"

#if __has_include(<eigen3/Eigen/Core>)
#include <eigen3/Eigen/Core>

namespace {

// The extents, and then the elements row by row.
template <typename Matrix>
std::vector<int> copied(const Matrix& matrix) {
  cuvarargs::list values;
  values.push(cuvarargs::copy(matrix));
  const auto found = cuvarargs::varargs_reader{values}.next<cuvarargs::tensor>();
  std::vector<int> all;
  all.reserve(found.rank() + found.size());
  for (unsigned at = 0; at < found.rank(); ++at) all.push_back(static_cast<int>(found.extent(at)));
  const auto* first = static_cast<const int*>(found.data());
  all.insert(all.end(), first, first + found.size());
  return all;
}

}  // namespace

TEST_CASE("V8: copy takes the logical elements of Eigen's matrices, blocks, rows and maps") {
  Eigen::MatrixXi matrix(2, 3);
  matrix << 1, 2, 3, 4, 5, 6;
  CHECK(copied(matrix) == std::vector{2, 3, 1, 2, 3, 4, 5, 6});
  CHECK(copied(matrix.transpose()) == std::vector{3, 2, 1, 4, 2, 5, 3, 6});
  CHECK(copied(matrix.row(1)) == std::vector{3, 4, 5, 6});
  CHECK(copied(matrix.block(0, 1, 2, 2)) == std::vector{2, 2, 2, 3, 5, 6});
  CHECK(copied(2 * matrix.col(0)) == std::vector{2, 2, 8});
  CHECK(copied(Eigen::Map<Eigen::VectorXi, 0, Eigen::InnerStride<2>>{matrix.data(), 3}) ==
        std::vector{3, 1, 2, 3});
}

TEST_CASE("R2: Eigen's fixed sizes are values") {
  cuvarargs::list values;
  values.push(Eigen::Vector3f{1, 2, 3}, std::vector{Eigen::Vector3f{4, 5, 6}},
              Eigen::Matrix4d{Eigen::Matrix4d::Identity()});
  const cuvarargs::varargs_reader reader{values};
  CHECK(reader.at<Eigen::Vector3f>(0).dot(
            reader.at<cuda::std::span<const Eigen::Vector3f>>(1)[0]) == 32);
  CHECK(reader.at<Eigen::Matrix4d>(2).trace() == 4);
  CHECK_REFUSED(TYPE_MISMATCH, "Eigen::Matrix<float, 3, 1", reader.at<Eigen::RowVector3f>(0));
}
#else
TEST_CASE("Eigen's matrices") { MESSAGE("skipped: libeigen3-dev is not installed"); }
#endif
