#pragma once

#include <cstddef>
#include <functional>
#include <typeinfo>
#include <utility>
#include <vector>

namespace mlasim {

/// The one stream of typed events that feeds the checker, the statistics and the traces.
/// Any struct is an event. Delivery is immediate, so an event's time is Clock::now().
class EventStream {
public:
  /// The listener must stay valid for as long as events are emitted.
  template <typename Event, typename Listener> void subscribe(Listener listener) {
    const std::size_t channel = channel_of<Event>();
    if (channel >= channels_.size()) {
      channels_.resize(channel + 1);
    }
    channels_[channel].emplace_back([listener = std::move(listener)](const void* event) {
      listener(*static_cast<const Event*>(event));
    });
  }

  /// Lets an emitter skip building an event that nobody wants.
  template <typename Event> [[nodiscard]] bool wanted() const {
    const std::size_t channel = channel_of<Event>();
    return channel < channels_.size() && !channels_[channel].empty();
  }

  template <typename Event> void emit(const Event& event) const {
    const std::size_t channel = channel_of<Event>();
    if (channel < channels_.size()) {
      for (const auto& listener : channels_[channel]) {
        listener(&event);
      }
    }
  }

private:
  static std::size_t channel_named(const char* type_name);

  template <typename Event> static std::size_t channel_of() {
    static const std::size_t channel = channel_named(typeid(Event).name());
    return channel;
  }

  std::vector<std::vector<std::function<void(const void*)>>> channels_;
};

} // namespace mlasim
