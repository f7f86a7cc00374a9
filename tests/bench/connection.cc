#include "bench/connection.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <nghttp2/nghttp2.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <stdexcept>
#include <system_error>

namespace inventoryd::bench {
namespace {

constexpr size_t kChunkBytes = size_t{256} << 10;
constexpr int32_t kWindowBytes = 1 << 30;
constexpr uint32_t kFrameBytes = 1 << 20;

template <typename Result>
Result Checked(Result result) {
  if (result >= 0) return result;
  throw std::runtime_error(std::string("HTTP/2: ") + nghttp2_strerror(static_cast<int>(result)));
}

// The bytes that send() or recv() moved; 0 if the socket was not ready.
size_t Moved(ssize_t result) {
  if (result > 0) return result;
  if (result == 0) throw std::runtime_error("the server closed the connection");
  if (errno == EAGAIN || errno == EINTR) return 0;
  throw std::system_error(errno, std::generic_category(), "the connection to the server");
}

nghttp2_nv Header(std::string_view name, std::string_view value) {
  const auto bytes = [](std::string_view text) {
    return reinterpret_cast<uint8_t*>(const_cast<char*>(text.data()));
  };
  return {bytes(name), bytes(value), name.size(), value.size(),
          NGHTTP2_NV_FLAG_NO_COPY_NAME | NGHTTP2_NV_FLAG_NO_COPY_VALUE};
}

std::string_view AsText(const uint8_t* bytes, size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

}  // namespace

char* Call::SetRequest(std::string_view message) {
  const uint32_t size = htonl(static_cast<uint32_t>(message.size()));
  outgoing.assign(1, '\0');
  outgoing.append(reinterpret_cast<const char*>(&size), sizeof size).append(message);
  return outgoing.data() + kPrefixSize;
}

std::string_view Call::Response() const {
  if (incoming.size() < kPrefixSize) throw std::runtime_error("an answer has no message");
  return std::string_view(incoming).substr(kPrefixSize);
}

struct Connection::Callbacks {
  static Call* Find(nghttp2_session* session, int32_t stream) {
    return static_cast<Call*>(nghttp2_session_get_stream_user_data(session, stream));
  }

  static ssize_t FillFrame(nghttp2_session*, int32_t, uint8_t* frame, size_t room, uint32_t* flags,
                           nghttp2_data_source* source, void* self) {
    Call& call = *static_cast<Call*>(source->ptr);
    const size_t size = call.outgoing.copy(reinterpret_cast<char*>(frame), room, call.sent);
    call.sent += size;
    static_cast<Connection*>(self)->unframed_bytes_ -= size;
    if (call.sent == call.outgoing.size()) *flags |= NGHTTP2_DATA_FLAG_EOF;
    return static_cast<ssize_t>(size);
  }

  static int OnHeader(nghttp2_session* session, const nghttp2_frame* frame, const uint8_t* name,
                      size_t name_size, const uint8_t* value, size_t value_size, uint8_t, void*) {
    const std::string_view key = AsText(name, name_size);
    const std::string_view text = AsText(value, value_size);
    Call* call = key.starts_with("grpc-") ? Find(session, frame->hd.stream_id) : nullptr;
    if (call == nullptr) return 0;
    if (key == "grpc-status") {
      int code = -1;
      std::from_chars(text.data(), text.data() + text.size(), code);
      call->code = static_cast<Code>(code);
    } else if (key == "grpc-message") {
      call->status_message = text;
    }
    return 0;
  }

  static int OnData(nghttp2_session* session, uint8_t, int32_t stream, const uint8_t* data,
                    size_t size, void*) {
    if (Call* call = Find(session, stream)) call->incoming += AsText(data, size);
    return 0;
  }

  static int OnClose(nghttp2_session* session, int32_t stream, uint32_t, void* self) {
    if (Call* call = Find(session, stream)) {
      Connection& connection = *static_cast<Connection*>(self);
      connection.unframed_bytes_ -= call->outgoing.size() - call->sent;
      connection.ended_.push_back(call);
    }
    return 0;
  }

  static nghttp2_session* NewSession(Connection* connection) {
    nghttp2_session_callbacks* callbacks = nullptr;
    Checked(nghttp2_session_callbacks_new(&callbacks));
    const std::unique_ptr<nghttp2_session_callbacks, decltype(&nghttp2_session_callbacks_del)>
        owner(callbacks, nghttp2_session_callbacks_del);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, OnHeader);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, OnData);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, OnClose);
    nghttp2_session* session = nullptr;
    Checked(nghttp2_session_client_new(&session, callbacks, connection));
    return session;
  }
};

Connection::Connection(int port, const std::string& token, std::chrono::milliseconds deadline)
    : socket_(test::ConnectToLoopback(port)),
      authorization_(token.empty() ? "" : "Bearer " + token),
      timeout_(deadline.count() == 0 ? "" : std::to_string(deadline.count()) + "m"),
      input_(kChunkBytes),
      session_(Callbacks::NewSession(this), nghttp2_session_del) {
  if (!socket_.valid()) throw std::runtime_error("cannot reach " + test::LoopbackAddress(port));
  const int on = 1;
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const std::array<nghttp2_settings_entry, 3> settings = {{
      {NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
      {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, kWindowBytes},
      {NGHTTP2_SETTINGS_MAX_FRAME_SIZE, kFrameBytes},
  }};
  Checked(nghttp2_submit_settings(session_.get(), 0, settings.data(), settings.size()));
  Checked(nghttp2_session_set_local_window_size(session_.get(), 0, 0, kWindowBytes));
}

void Connection::Start(Call& call) {
  call.code = Code::kUnavailable;  // stands if the stream is reset before its status
  call.status_message.clear();
  call.incoming.clear();
  call.sent = 0;
  unframed_bytes_ += call.outgoing.size();

  std::array<nghttp2_nv, 8> headers = {
      Header(":method", "POST"),  Header(":scheme", "http"),
      Header(":path", call.path), Header(":authority", "localhost"),
      Header("te", "trailers"),   Header("content-type", "application/grpc")};
  size_t count = 6;
  if (!timeout_.empty()) headers[count++] = Header("grpc-timeout", timeout_);
  if (!authorization_.empty()) headers[count++] = Header("authorization", authorization_);
  const nghttp2_data_provider body{.source = {.ptr = &call}, .read_callback = Callbacks::FillFrame};
  Checked(nghttp2_submit_request(session_.get(), nullptr, headers.data(), count, &body, &call));
}

void Connection::Write() {
  do {
    while (output_.size() < kChunkBytes) {
      const uint8_t* frame = nullptr;
      const ssize_t size = Checked(nghttp2_session_mem_send(session_.get(), &frame));
      if (size == 0) break;
      output_ += AsText(frame, size);
    }
    if (output_.empty()) return;
    output_.erase(
        0, Moved(send(socket_.get(), output_.data(), output_.size(), MSG_DONTWAIT | MSG_NOSIGNAL)));
  } while (output_.empty());
}

const std::vector<Call*>& Connection::Read() {
  const size_t size = Moved(recv(socket_.get(), input_.data(), input_.size(), MSG_DONTWAIT));
  Checked(nghttp2_session_mem_recv(session_.get(), input_.data(), size));
  returned_.clear();
  returned_.swap(ended_);
  return returned_;
}

pollfd Connection::Interest() const {
  pollfd interest{.fd = socket_.get(), .events = POLLIN};
  if (!output_.empty()) interest.events |= POLLOUT;
  return interest;
}

}  // namespace inventoryd::bench
