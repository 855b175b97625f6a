#include "runtime/neat/src/run/late_reads.h"

#include <algorithm>
#include <cstring>
#include <fmt/core.h>

#include "runtime/neat/src/run/api_call.h"
#include "runtime/neat/src/tensor/packing.h"

namespace simaai::neat::internal {
namespace {

/// An idle engine copies at the very instant of the push, where a board has first to wake a thread.
/// Assumed: less than that wake-up and a small copy take together.
constexpr mlasim::Duration kRaceWindow = std::chrono::microseconds(20);

/// Where the elements lie end to end, so that a comparison needs no copy; or null.
const std::byte* packed_start(const Tensor& tensor) {
  const TensorBuffer& storage = *tensor.storage;
  return storage.data != nullptr && !storage.map_fn && tensor.is_dense() &&
                 mlasim::is_packed(tensor)
             ? static_cast<const std::byte*>(storage.data) + tensor.byte_offset
             : nullptr;
}

} // namespace

class LateReads::Watched final : public mlasim::HostTensor,
                                 public std::enable_shared_from_this<Watched> {
public:
  Watched(const mlasim::FrameTensor& tensor, const Tensor& source, std::uint64_t number,
          mlasim::Site site, std::uint32_t queue_depth)
      : push(number), live_(tensor.host), storage_(source.storage), packed_(packed_start(source)),
        desc_(tensor.desc), bytes_(tensor.bytes), as_pushed_(read_live()), site_(site),
        queue_depth_(queue_depth) {}
  Watched(const Watched&) = delete;
  Watched& operator=(const Watched&) = delete;
  ~Watched() override { let_go(); }

  void copy_to(std::span<std::byte> destination) const override {
    if (!live_) {
      std::memcpy(destination.data(), as_pushed_.get(), bytes_);
      return;
    }
    live_->copy_to(destination);
    compare(destination.data());
    mlasim::Clock& clock = mlasim::this_process().driver().clock();
    clock.at(clock.now() + kRaceWindow, [self = shared_from_this()] { self->settle(); });
  }

  /// The last look: from now on the memory is the program's again.
  void settle() const {
    if (live_) {
      compare(packed_ != nullptr ? packed_ : read_live().get());
      let_go();
    }
  }

  void let_go() const {
    live_.reset();
    release_storage(std::move(storage_));
  }

  const std::uint64_t push;

private:
  using Bytes = std::unique_ptr<std::byte[]>;

  [[nodiscard]] Bytes read_live() const {
    Bytes copy = std::make_unique_for_overwrite<std::byte[]>(bytes_);
    live_->copy_to({copy.get(), bytes_});
    return copy;
  }

  void compare(const std::byte* now) const {
    if (reported_ || std::memcmp(now, as_pushed_.get(), bytes_) == 0) {
      return;
    }
    reported_ = true;
    const std::string ring =
        queue_depth_ == 0 ? ""
                          : fmt::format(", fill a ring of {} tensors in turn", queue_depth_ + 2);
    mlasim::this_process().driver().events().emit(mlasim::Finding{
        "write-in-flight",
        mlasim::Severity::Error,
        fmt::format("the CPU tensor {} of push {} was changed, from byte {}, before the runtime "
                    "had copied it",
                    describe(*desc_), push,
                    std::mismatch(now, now + bytes_, as_pushed_.get()).first - now),
        {{"pushed here", site_}},
        fmt::format(
            "A push keeps a reference to the memory. Push a new tensor each time{}, or wait "
            "for the frame's result.",
            ring)});
  }

  mutable std::shared_ptr<const mlasim::HostTensor> live_;
  mutable std::shared_ptr<TensorBuffer> storage_;
  const std::byte* packed_;
  mutable bool reported_ = false;
  std::shared_ptr<const mlasim::TensorDesc> desc_;
  std::size_t bytes_;
  Bytes as_pushed_;
  mlasim::Site site_;
  std::uint32_t queue_depth_;
};

void LateReads::watch(mlasim::FrameTensor& tensor, const Tensor& source, std::uint64_t push,
                      mlasim::Site site) {
  const auto watched = std::make_shared<Watched>(tensor, source, push, site, queue_depth_);
  watched_.push_back(watched);
  tensor.host = watched;
}

void LateReads::begin_push(std::uint64_t push) {
  // Refused pushes are at the back, and must not pile up behind a frame that waits.
  while (!watched_.empty() && watched_.back().expired()) {
    watched_.pop_back();
  }
  // The queue holds the latest frames, and the copying thread one more.
  settle_before(queue_depth_ != 0 && push > queue_depth_ ? push - queue_depth_ : 0);
}

void LateReads::settle_before(std::uint64_t push) {
  for (; !watched_.empty(); watched_.pop_front()) {
    if (const auto oldest = watched_.front().lock()) {
      if (oldest->push >= push) {
        return;
      }
      oldest->settle();
    }
  }
}

void LateReads::forget() {
  for (const auto& entry : std::exchange(watched_, {})) {
    if (const auto watched = entry.lock()) {
      watched->let_go();
    }
  }
}

} // namespace simaai::neat::internal
