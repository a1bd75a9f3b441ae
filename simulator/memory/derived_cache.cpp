#include "simulator/memory/derived_cache.h"

#include <algorithm>

namespace lacuna {

std::shared_ptr<void> DerivedCache::find(const Key& key, AddressRange range) {
  for (size_t index = 0; index < ranges_.size(); ++index) {
    if (ranges_[index] == range && entries_[index].key == key) {
      entries_[index].last_use = ++uses_;
      return entries_[index].value;
    }
  }
  return nullptr;
}

void DerivedCache::insert(const Key& key, AddressRange range, std::shared_ptr<void> value,
                          size_t bytes) {
  if (bytes > capacity_bytes) return;
  while (total_bytes_ + bytes > capacity_bytes || entries_.size() == capacity_entries) {
    erase(std::ranges::min_element(entries_, {}, &Entry::last_use) - entries_.begin());
  }
  ranges_.push_back(range);
  entries_.push_back({key, std::move(value), bytes, ++uses_});
  total_bytes_ += bytes;
  if (on_insert) on_insert(range);
}

void DerivedCache::erase(size_t index) {
  total_bytes_ -= entries_[index].bytes;
  std::swap(ranges_[index], ranges_.back());
  std::swap(entries_[index], entries_.back());
  ranges_.pop_back();
  entries_.pop_back();
}

bool DerivedCache::derives_from(AddressRange range) const {
  return std::ranges::any_of(ranges_, [&](AddressRange source) { return source.overlaps(range); });
}

void DerivedCache::invalidate(AddressRange written) {
  for (size_t index = ranges_.size(); index-- > 0;) {
    if (ranges_[index].overlaps(written)) erase(index);
  }
}

void DerivedCache::clear() {
  ranges_.clear();
  entries_.clear();
  total_bytes_ = 0;
}

}  // namespace lacuna
