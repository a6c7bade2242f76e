#include "train/whitening.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "engine/matmul.h"
#include "engine/pixels.h"

namespace convnet {
namespace {

/// Added to each variance, so that directions which hold only noise are not magnified without end.
constexpr double whitening_epsilon = 5e-4;
/// 5,000 small pictures settle each variance to about a hundredth.
constexpr Index whitening_pictures = 5000;
constexpr Index whitening_windows = 5'000'000;

/// The windows under one row of the layer's output, each ordered like a filter's weights.
void gather_windows(const Layer& layer, std::span<const float> pixels, int row, float* to) {
  const auto [channels, height, width] = layer.input;
  for (int column = 0; column < layer.output.width; ++column) {
    for (int i = 0; i < layer.kernel.height; ++i) {
      const Index y = row * layer.stride.height + i * layer.dilation.height - layer.padding.height;
      for (int j = 0; j < layer.kernel.width; ++j) {
        const Index x =
            column * layer.stride.width + j * layer.dilation.width - layer.padding.width;
        const bool is_inside = y >= 0 && y < height && x >= 0 && x < width;
        to = is_inside ? std::copy_n(&pixels[(y * width + x) * channels], channels, to)
                       : std::fill_n(to, channels, 0.0F);
      }
    }
  }
}

/// The mean of w w' over the windows w.
std::vector<double> window_moments(const Layer& layer, const Normalization& normalization,
                                   const Samples& pictures, Team& team) {
  constexpr Index parts = 32;
  const Index size = layer.fan_in();
  const engine::PixelReader reader(layer.input, normalization);
  std::vector sums(parts, std::vector<double>(size * size));
  team.for_each(parts, [&](Index part, int /*worker*/) {
    Buffer<float> pixels(layer.input.size());
    Buffer<float> windows(layer.output.width * size);
    Buffer<float> products(size * size);
    const auto rows = engine::Matrix::dense(windows.data(), layer.output.width, size);
    for (Index picture = part; picture < pictures.size(); picture += parts) {
      reader.read(pictures.data->image(pictures.ids[picture]), pixels);
      for (int row = 0; row < layer.output.height; ++row) {
        gather_windows(layer, pixels, row, windows.data());
        matmul(engine::Matrix::dense(products.data(), size, size), rows.transposed(), rows,
               row == 0 ? engine::Write::assign : engine::Write::add);
      }
      for (Index i = 0; i < size * size; ++i) sums[part][i] += products[i];
    }
  });
  std::vector<double> moments(size * size);
  const auto count = static_cast<double>(pictures.size() * layer.output.area());
  for (const std::vector<double>& sum : sums) {
    for (Index i = 0; i < size * size; ++i) moments[i] += sum[i] / count;
  }
  return moments;
}

/// Jacobi's method. Leaves a symmetric matrix's eigenvalues on its diagonal, and returns its
/// eigenvectors as rows.
std::vector<double> diagonalize(std::vector<double>& matrix, Index size) {
  // It converges quadratically, in about ten.
  constexpr int most_sweeps = 50;
  std::vector<double> vectors(size * size);
  double trace = 0;
  for (Index i = 0; i < size; ++i) {
    vectors[i * size + i] = 1;
    trace += matrix[i * size + i];
  }
  bool turned = true;
  for (int sweep = 0; turned && sweep < most_sweeps; ++sweep) {
    turned = false;
    for (Index p = 0; p < size; ++p) {
      for (Index q = p + 1; q < size; ++q) {
        const double off = matrix[p * size + q];
        if (std::abs(off) <= 1e-12 * trace) continue;
        turned = true;
        const double angle = std::atan(2 * off / (matrix[p * size + p] - matrix[q * size + q])) / 2;
        const auto turn = [cosine = std::cos(angle), sine = std::sin(angle)](double& a, double& b) {
          b = cosine * b - sine * std::exchange(a, cosine * a + sine * b);
        };
        for (Index k = 0; k < size; ++k) turn(matrix[k * size + p], matrix[k * size + q]);
        for (Index k = 0; k < size; ++k) turn(matrix[p * size + k], matrix[q * size + k]);
        for (Index k = 0; k < size; ++k) turn(vectors[p * size + k], vectors[q * size + k]);
      }
    }
  }
  return vectors;
}

}  // namespace

void whiten_layer(Model& model, Index index, double gain, const Samples& pictures, Team& team) {
  const Layer& layer = model.architecture.layers()[index];
  const Index size = layer.fan_in();
  const Index count =
      std::min(ceil_div(whitening_windows, layer.output.area()), whitening_pictures);
  std::vector<double> moments =
      window_moments(layer, model.normalization, pictures.spread(count), team);
  const std::vector<double> vectors = diagonalize(moments, size);
  const auto variance = [&](Index i) { return std::max(moments[i * size + i], 0.0); };
  std::vector<Index> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](Index a, Index b) { return variance(a) > variance(b); });

  const std::span weights = model.parameters[model.parameters.layer(index).weight];
  const Index filters = layer.output.channels;
  for (Index filter = 0; filter < std::min(filters, 2 * size); ++filter) {
    const Index component = order[filter % size];
    const double scale =
        (filter < size ? gain : -gain) / std::sqrt(variance(component) + whitening_epsilon);
    for (Index i = 0; i < size; ++i) {
      weights[i * filters + filter] = static_cast<float>(scale * vectors[component * size + i]);
    }
  }
}

}  // namespace convnet
