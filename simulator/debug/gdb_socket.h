#pragma once

#include <cstdint>
#include <functional>

#include "simulator/debug/gdb_stub.h"

namespace lacuna::gdb {

/// A TCP port on loopback, never on another interface, that takes one connection.
class LoopbackServer final : public Connection {
 public:
  /// With port 0, the host picks a free one.
  explicit LoopbackServer(uint16_t port);

  uint16_t port() const { return port_; }
  /// Waits for gdb, then stops listening. False if `give_up` said so first.
  bool accept(const std::function<bool()>& give_up);

  bool is_ready() override { return wait_for_input(0); }
  std::string receive() override;
  void send(std::string_view bytes) override;

 private:
  class Socket {
   public:
    Socket() = default;
    Socket(const Socket&) = delete;
    ~Socket() { reset(-1); }

    void reset(int descriptor);
    int get() const { return descriptor_; }

   private:
    int descriptor_ = -1;
  };

  bool wait_for_input(int milliseconds) const;

  /// First the one that listens, then the one that is connected.
  Socket socket_;
  uint16_t port_;
};

}  // namespace lacuna::gdb
