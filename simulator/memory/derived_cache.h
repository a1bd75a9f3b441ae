// Host-side data that a unit derived from guest memory, such as weights laid out for a kernel. An
// entry lives until one of its source bytes is written, or until the cache outgrows its bound. It
// saves the host's time only, and the model never sees it.
#pragma once

#include <functional>
#include <memory>
#include <typeindex>
#include <vector>

#include "isa/descriptor.h"
#include "simulator/memory/address_range.h"

namespace lacuna {

class DerivedCache {
 public:
  static constexpr size_t capacity_bytes = size_t{256} << 20;
  static constexpr size_t capacity_entries = 512;

  /// Told of each range that gains an entry, so that scalar stores to it can be caught.
  std::function<void(AddressRange)> on_insert;

  /// What `derive()` returned for this view, calling it only if that is not at hand. `T` has a
  /// method `bytes()`. `variant` tells apart several results of one type for one view.
  template <typename T, typename Derive>
  std::shared_ptr<T> find_or_derive(const Descriptor& view, AddressRange range, uint64_t variant,
                                    Derive&& derive) {
    const Key key{typeid(T), variant, view};
    if (auto found = find(key, range)) return std::static_pointer_cast<T>(std::move(found));
    auto derived = std::make_shared<T>(derive());
    insert(key, range, derived, derived->bytes());
    return derived;
  }

  bool derives_from(AddressRange range) const;
  void invalidate(AddressRange written);
  void clear();

 private:
  struct Key {
    std::type_index type;
    uint64_t variant;
    Descriptor view;

    bool operator==(const Key&) const = default;
  };
  struct Entry {
    Key key;
    std::shared_ptr<void> value;
    size_t bytes;
    uint64_t last_use;
  };

  std::shared_ptr<void> find(const Key& key, AddressRange range);
  void insert(const Key& key, AddressRange range, std::shared_ptr<void> value, size_t bytes);
  void erase(size_t index);

  /// Parallel to `entries_`, and apart from them because every write scans it.
  std::vector<AddressRange> ranges_;
  std::vector<Entry> entries_;
  size_t total_bytes_ = 0;
  uint64_t uses_ = 0;
};

}  // namespace lacuna
