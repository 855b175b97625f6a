#include "runtime/engine/pool.h"

#include <algorithm>

#include "runtime/driver/host_scope.h"
#include "runtime/engine/pipeline_events.h"

namespace mlasim {

class Pool::Loan final : public Buffer {
public:
  Loan(Pool& pool, Allocation& slot) : Buffer(pool.driver_, slot), pool_(pool), slot_(slot) {}

  ~Loan() override {
    const HostScope scope;
    pool_.take_back(slot_, released());
  }

private:
  Pool& pool_;
  Allocation& slot_;
};

Pool::Pool(Driver& driver, NameId name, Callback returned)
    : driver_(driver), memory_(driver.memory()), events_(driver.events()), name_(name),
      returned_(std::move(returned)) {}

Pool::Handle Pool::create(Driver& driver, NameId name, std::uint32_t slots,
                          const AllocationRequest& request, Callback returned) {
  Handle pool(new Pool(driver, name, std::move(returned)));
  pool->slots_.reserve(slots);
  while (pool->capacity() < slots) {
    const BufferId id = driver.memory().allocate(request);
    if (id == 0) {
      return nullptr;
    }
    pool->free_.push_back(&pool->slots_.emplace_back(Allocation{id, request.size}));
  }
  pool->announce_level();
  return pool;
}

Allocation*& Pool::free_entry(std::uint32_t position) {
  const std::uint32_t index = oldest_free_ + position;
  return free_[index < capacity() ? index : index - capacity()];
}

std::shared_ptr<Buffer> Pool::lend(FrameId frame) {
  Allocation& slot = *free_entry(0);
  oldest_free_ = oldest_free_ + 1 == capacity() ? 0 : oldest_free_ + 1;
  ++lent_;
  memory_.begin_loan(slot.id, frame);
  announce_level();
  return std::make_shared<Loan>(*this, slot);
}

bool Pool::owns(const Buffer& buffer) const {
  return std::ranges::find(slots_, buffer.region().buffer, &Allocation::id) != slots_.end();
}

void Pool::take_back(Allocation& slot, Site released) {
  memory_.end_loan(slot.id, released);
  const bool was_exhausted = exhausted();
  free_entry(capacity() - lent_) = &slot;
  --lent_;
  if (!owned_) {
    memory_.free(slot.id);
    if (lent_ == 0) {
      delete this;
    }
    return;
  }
  announce_level();
  if (was_exhausted) {
    returned_();
  }
}

void Pool::disown() {
  owned_ = false;
  for (std::uint32_t position = 0; position < capacity() - lent_; ++position) {
    memory_.free(free_entry(position)->id);
  }
  events_.emit(LevelChanged{LevelChanged::Kind::Pool, name_, 0, capacity()});
  if (lent_ == 0) {
    delete this;
  }
}

void Pool::announce_level() const {
  events_.emit(LevelChanged{LevelChanged::Kind::Pool, name_, lent_, capacity()});
}

} // namespace mlasim
