#include "simulator/debug/gdb_socket.h"

#include <llvm/Support/Errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

namespace lacuna::gdb {
namespace {

void enable(int socket, int level, int option) {
  const int on = 1;
  setsockopt(socket, level, option, &on, sizeof on);
}

}  // namespace

void LoopbackServer::Socket::reset(int descriptor) {
  if (descriptor_ >= 0) close(descriptor_);
  descriptor_ = descriptor;
}

LoopbackServer::LoopbackServer(uint16_t port) {
  socket_.reset(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  enable(socket_.get(), SOL_SOCKET, SO_REUSEADDR);
  sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t length = sizeof address;
  if (bind(socket_.get(), generic, length) != 0 || listen(socket_.get(), 1) != 0 ||
      getsockname(socket_.get(), generic, &length) != 0) {
    fail("cannot listen on port {}: {}", port, llvm::sys::StrError());
  }
  port_ = ntohs(address.sin_port);
}

bool LoopbackServer::wait_for_input(int milliseconds) const {
  pollfd request{.fd = socket_.get(), .events = POLLIN};
  return poll(&request, 1, milliseconds) > 0;
}

bool LoopbackServer::accept(const std::function<bool()>& give_up) {
  while (!wait_for_input(100)) {
    if (give_up()) return false;
  }
  const int connected = accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC);
  if (connected < 0) fail("cannot accept gdb's connection: {}", llvm::sys::StrError());
  socket_.reset(connected);
  enable(connected, IPPROTO_TCP, TCP_NODELAY);
  return true;
}

std::string LoopbackServer::receive() {
  std::string bytes(max_payload_bytes, '\0');
  const ssize_t count =
      llvm::sys::RetryAfterSignal(-1, recv, socket_.get(), bytes.data(), bytes.size(), 0);
  bytes.resize(std::max<ssize_t>(count, 0));
  return bytes;
}

void LoopbackServer::send(std::string_view bytes) {
  // If gdb has gone, the next `receive` says so.
  for (ssize_t count = 0; count >= 0 && !(bytes = bytes.substr(count)).empty();) {
    count = llvm::sys::RetryAfterSignal(-1, ::send, socket_.get(), bytes.data(), bytes.size(),
                                        MSG_NOSIGNAL);
  }
}

}  // namespace lacuna::gdb
