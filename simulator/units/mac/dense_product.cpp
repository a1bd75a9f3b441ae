// Dense products, blocked for the host's caches. The weights are transposed once into panels, and
// the activations are staged a block of rows at a time.
//
// Integers keep their zero points, zx and zw, through the kernel, and the sums are put right by
//   sum (x - zx)(w - zw) = sum x w - zx sum (w - zw) - zw sum x,
// whose second term is an offset for each kernel, and whose third is one for each position.
#include <bit>

#include "simulator/units/mac/panel_kernel.h"
#include "simulator/units/mac/products.h"

namespace lacuna::mac {
namespace {

/// With this many words of depth, a panel and a block of activations share the second-level cache.
constexpr size_t chunk_words = 1024;
constexpr size_t block_bytes = size_t{384} << 10;
/// Activations that only one panel reads should not leave the first-level cache.
constexpr size_t single_use_block_bytes = size_t{16} << 10;
constexpr size_t most_block_rows = 16 * tile_rows_multiple;
/// The most that is held as panels at a time. Larger weights go part by part.
constexpr size_t part_bytes = size_t{32} << 20;
constexpr size_t part_words = 64 * chunk_words;

constexpr size_t most_unpadded_kernels = 4;

/// A box of the job's multiplications.
struct Part {
  Span products;
  Span positions;
  Span kernels;
  Span depth;
};

struct Panels {
  Bytes storage;
  /// The encoded zero of the activations that the kernels' offsets allow for.
  int32_t activation_zero = 0;

  size_t bytes() const { return storage.size(); }
};

class DenseProduct {
 public:
  DenseProduct(HostThreads& threads, const Job& job, Factor& x, Factor& w, const Results& y)
      : threads_(threads), job_(job), x_(x.dense()), w_(w), y_(y) {
    const Operand& weights = w.operand();
    if (!job.is_float) {
      const bool bytes = host_.multiplies_bytes && bits_of(x_.type) + bits_of(weights.type()) == 16;
      x_encoding_ = bytes ? Encoding::unsigned_bytes : Encoding::halves;
      w_encoding_ = bytes ? Encoding::signed_bytes : Encoding::halves;
    }
    x_zero_ = encoded_zero(x_.type, x_.zero, x_encoding_);
    w_zero_ = encoded_zero(weights.type(), weights.zero(), w_encoding_);
    element_bytes_ = element_bytes_of(x_encoding_);
    word_elements_ = word_bytes >> std::countr_zero(element_bytes_);
  }

  void run() {
    const Part whole{{0, job_.products}, {0, job_.positions}, {0, job_.kernels}, {0, job_.depth}};
    if (w_.is_small()) {
      Scratch<uint8_t, 20480> panels;
      return multiply(whole, pack(whole, panels.room_for(packed_bytes(whole))));
    }
    if (packed_bytes(whole) <= part_bytes) return multiply_cached(whole, 0);

    uint32_t number = 0;
    Part part = whole;
    for_each_piece(whole.depth, part_words * word_elements_, [&](Span depth) {
      part.depth = depth;
      const size_t panels = part_bytes / (host_.panel_kernels * kernel_bytes(part));
      for_each_piece(whole.kernels, panels * host_.panel_kernels, [&](Span kernels) {
        part.kernels = kernels;
        for_each_piece(whole.products, part_bytes / product_bytes(part), [&](Span products) {
          part.products = products;
          multiply_cached(part, number++);
        });
      });
    });
  }

 private:
  // A part's panels lie product by product. A panel has a row for each word of depth, and a last
  // one for the kernels' offsets.
  size_t words(Span depth) const { return divide_up(depth.size() * element_bytes_, word_bytes); }
  size_t padded(Span kernels) const {
    // Padding a panel of so few would multiply its bytes, so its spare lanes read the next rows.
    const size_t in_last_panel = kernels.size() & (host_.panel_kernels - 1);
    if (in_last_panel <= most_unpadded_kernels) return kernels.size();
    return (kernels.size() + host_.lanes - 1) & -host_.lanes;
  }
  size_t kernel_bytes(const Part& part) const { return (words(part.depth) + 1) * word_bytes; }
  size_t product_bytes(const Part& part) const { return padded(part.kernels) * kernel_bytes(part); }
  size_t packed_bytes(const Part& part) const {
    return part.products.size() * product_bytes(part) + widest_vector_bytes;
  }

  Rows panel_of(const Part& part, uint8_t* panels, size_t product, Span kernels) const {
    return rows_at(panels + (product - part.products.begin) * product_bytes(part) +
                       (kernels.begin - part.kernels.begin) * kernel_bytes(part),
                   padded(kernels) * word_bytes);
  }

  void multiply_cached(const Part& part, uint32_t number) {
    const auto derive = [&] {
      Panels panels{Bytes(packed_bytes(part)), x_zero_};
      pack(part, panels.storage.data());
      return panels;
    };
    const uint32_t layout = static_cast<uint32_t>(w_encoding_) * 32 + host_.lanes;
    auto panels = w_.cached<Panels>(number << 8 | layout, derive);
    if (panels->activation_zero != x_zero_) panels = std::make_shared<Panels>(derive());
    multiply(part, const_cast<uint8_t*>(panels->storage.data()));
  }

  /// Cuts a part along `axis`, or along another if that one is too short, and visits the pieces on
  /// the threads.
  template <typename Visitor>
  void share(const Part& part, Span Part::* axis, uint64_t steps, Visitor visit) const {
    const size_t tasks = tasks_for(threads_, steps);
    if (tasks == 1) return visit(part);
    size_t grain = axis == &Part::positions ? tile_rows_multiple : 1;
    const auto prefer = [&](Span Part::* other, size_t other_grain) {
      const size_t grains = (part.*axis).size() / grain;
      if (grains >= tasks || grains >= (part.*other).size() / other_grain) return;
      axis = other;
      grain = other_grain;
    };
    prefer(&Part::products, 1);
    prefer(&Part::kernels, host_.panel_kernels);
    for_each_share(threads_, tasks, part.*axis, grain, [&](Span share) {
      Part piece = part;
      piece.*axis = share;
      visit(piece);
    });
  }

  uint8_t* pack(const Part& part, uint8_t* panels) {
    const Matrices& weights = w_.dense();
    std::memset(panels + packed_bytes(part) - widest_vector_bytes, 0, widest_vector_bytes);
    share(part, &Part::products, packed_bytes(part) / 8, [&](const Part& piece) {
      Stage stage;
      for (size_t product = piece.products.begin; product < piece.products.end; ++product) {
        for_each_piece(piece.kernels, host_.panel_kernels, [&](Span kernels) {
          pack_panel(panel_of(part, panels, product, kernels), stage, weights,
                     {product, kernels, part.depth});
        });
      }
    });
    return panels;
  }

  void pack_panel(Rows panel, Stage& stage, const Matrices& weights, const Block& block) const {
    const size_t kernels = block.rows.size();
    const size_t rows = words(block.columns);
    if (kernels != padded(block.rows)) std::memset(panel.data, 0, rows * panel.stride_bytes);
    for_each_piece(block.columns, chunk_words * word_elements_, [&](Span depth) {
      transpose_words(panel.from(words({block.columns.begin, depth.begin})),
                      stage(weights, {block.product, block.rows, depth}, w_encoding_), kernels,
                      words(depth));
    });
    if (x_zero_ == 0) {
      std::memset(panel[rows], 0, panel.stride_bytes);
      return;
    }
    offset_kernels(panel, rows, x_encoding_, x_zero_,
                   static_cast<uint32_t>(block.columns.size()) * w_zero_);
  }

  void multiply(const Part& part, uint8_t* panels) const {
    // Streaming a panel for a few rows takes as long as multiplying by several would.
    const uint64_t steps = (part.positions.size() + 4) * packed_bytes(part) / 64;
    share(part, &Part::positions, steps, [&](const Part& piece) {
      Stage stage;
      size_t depth_words = words(part.depth);
      if (depth_words > chunk_words) {
        depth_words = divide_up(depth_words, divide_up(depth_words, chunk_words));
      }
      for (size_t product = piece.products.begin; product < piece.products.end; ++product) {
        for_each_piece(piece.positions, block_rows(piece, depth_words), [&](Span positions) {
          for_each_piece(part.depth, depth_words * word_elements_, [&](Span depth) {
            multiply_block(part, panels, {product, positions, depth}, piece.kernels, stage);
          });
        });
      }
    });
  }

  size_t block_rows(const Part& piece, size_t depth_words) const {
    const size_t rows = piece.positions.size();
    const size_t bytes =
        piece.kernels.size() <= host_.panel_kernels ? single_use_block_bytes : block_bytes;
    if (rows <= most_block_rows && rows * depth_words * word_bytes <= bytes) return rows;
    const size_t fitting =
        std::clamp(bytes / (depth_words * word_bytes), tile_rows_multiple, most_block_rows);
    // Each block streams all the panels, so none should be short.
    return round_up(divide_up(rows, divide_up(rows, fitting)), tile_rows_multiple);
  }

  void multiply_block(const Part& part, uint8_t* panels, const Block& block, Span all_kernels,
                      Stage& stage) const {
    PanelProduct product{.encoding = x_encoding_,
                         .rows = block.rows.size(),
                         .words = words(block.columns),
                         .activations = stage(x_, block, x_encoding_)};
    std::array<uint32_t, most_block_rows> row_offsets;
    if (w_zero_ != 0) {
      sum_rows(row_offsets.data(), product.activations, product.rows, block.columns.size(),
               x_encoding_, -w_zero_);
      product.row_offsets = row_offsets.data();
    }
    const size_t first_word = words({part.depth.begin, block.columns.begin});
    for_each_piece(all_kernels, host_.panel_kernels, [&](Span kernels) {
      const Rows panel = panel_of(part, panels, block.product, kernels);
      product.kernels = kernels.size();
      product.panel = panel.from(first_word);
      if (x_zero_ != 0 && first_word == 0) product.kernel_offsets = panel[words(part.depth)];
      product.sums = y_.sums.at(block.product, block.rows.begin, kernels.begin);
      product.start = block.columns.begin == 0
                          ? y_.start_at(block.product, block.rows.begin, kernels.begin)
                          : product.sums;
      multiply_panel(product);
    });
  }

  HostThreads& threads_;
  const Job& job_;
  const Matrices& x_;
  Factor& w_;
  const Results& y_;
  HostShape host_ = host_shape();
  Encoding x_encoding_ = Encoding::floats;
  Encoding w_encoding_ = Encoding::floats;
  int32_t x_zero_;
  int32_t w_zero_;
  size_t element_bytes_;
  size_t word_elements_;
};

}  // namespace

void multiply_dense(HostThreads& threads, const Job& job, Factor& x, Factor& w, const Results& y) {
  DenseProduct(threads, job, x, w, y).run();
}

}  // namespace lacuna::mac
