package shop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.gson.Gson;
import com.google.gson.reflect.TypeToken;
import com.google.protobuf.InvalidProtocolBufferException;
import inventory.v1.Refusal;
import inventory.v1.StatusDetails;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Metadata;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Map;
import java.util.Optional;

/** A channel with inventoryd's published deadlines and retries, and the reasons of its refusals. */
final class Inventory {
  private static final Metadata.Key<byte[]> DETAILS =
      Metadata.Key.of("grpc-status-details-bin", Metadata.BINARY_BYTE_MARSHALLER);
  /** The daemon's largest request, so that each can be retried. */
  private static final long RETRY_BUFFER_BYTES = 8 << 20;

  private Inventory() {}

  static ManagedChannel connect(String server) throws IOException {
    Map<String, Object> policy;
    try (var text = Inventory.class.getResourceAsStream("/grpc-service-config.json")) {
      var type = new TypeToken<Map<String, Object>>() {}.getType();
      policy = new Gson().fromJson(new InputStreamReader(text, UTF_8), type);
    }
    return ManagedChannelBuilder.forTarget(server)
        .usePlaintext()
        .defaultServiceConfig(policy)
        .enableRetry()
        .perRpcBufferLimit(RETRY_BUFFER_BYTES)
        .keepAliveTime(10, SECONDS)
        .keepAliveTimeout(10, SECONDS)
        .build();
  }

  /** Empty if the error did not come from the daemon. */
  static Optional<Refusal> refusalOf(StatusRuntimeException error) {
    byte[] bytes = error.getTrailers() == null ? null : error.getTrailers().get(DETAILS);
    if (bytes == null) {
      return Optional.empty();
    }
    try {
      for (var detail : StatusDetails.parseFrom(bytes).getDetailsList()) {
        if (detail.is(Refusal.class)) {
          return Optional.of(detail.unpack(Refusal.class));
        }
      }
      return Optional.empty();
    } catch (InvalidProtocolBufferException notOurs) {
      return Optional.empty();
    }
  }
}
