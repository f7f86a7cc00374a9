package shop;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.protobuf.Duration;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import inventory.v1.ConfirmRequest;
import inventory.v1.FreezeRequest;
import inventory.v1.InventoryServiceGrpc;
import inventory.v1.InventoryServiceGrpc.InventoryServiceBlockingStub;
import inventory.v1.Line;
import inventory.v1.ReleaseRequest;
import inventory.v1.Reservation;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executors;
import java.util.regex.Pattern;

/**
 * The order's id is the reservation's id, so each of these can be repeated safely.
 *
 * <pre>
 * PUT  /orders/ID?sku=tea&amp;quantity=2    holds the goods for 15 minutes
 * POST /orders/ID/pay                   sells them
 * POST /orders/ID/cancel                gives them back
 * </pre>
 */
public final class OrderService {
  private static final Pattern ROUTE = Pattern.compile("/orders/([\\w-]+)(/\\w+|)");
  private static final Duration HOLD = Duration.newBuilder().setSeconds(15 * 60).build();
  private static final int THREADS = 32;

  private record Answer(int status, Map<String, String> body) {
    static Answer of(Reservation reservation) {
      return new Answer(200, Map.of("state", reservation.getState().name()));
    }

    static Answer error(int status, String error) {
      return new Answer(status, Map.of("error", error));
    }
  }

  private final ManagedChannel channel;
  private final InventoryServiceBlockingStub inventory;

  private OrderService(ManagedChannel channel) {
    this.channel = channel;
    this.inventory = InventoryServiceGrpc.newBlockingStub(channel);
  }

  static HttpServer start(ManagedChannel channel, int port) throws IOException {
    var server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
    server.createContext("/", new OrderService(channel)::serve);
    server.setExecutor(Executors.newFixedThreadPool(THREADS));
    server.start();
    return server;
  }

  public static void main(String[] arguments) throws IOException {
    start(Inventory.connect(System.getenv().getOrDefault("INVENTORY_SERVER", "127.0.0.1:50051")), 8080);
  }

  private void serve(HttpExchange http) throws IOException {
    Answer answer;
    try {
      answer = route(http);
    } catch (StatusRuntimeException error) {
      answer = failure(error);
    }
    byte[] body = (new Gson().toJson(answer.body()) + "\n").getBytes(UTF_8);
    try (http) {
      http.getResponseHeaders().set("Content-Type", "application/json");
      http.sendResponseHeaders(answer.status(), body.length);
      http.getResponseBody().write(body);
    }
  }

  private Answer route(HttpExchange http) {
    var path = ROUTE.matcher(http.getRequestURI().getRawPath());
    return switch (path.matches() ? http.getRequestMethod() + path.group(2) : "") {
      case "PUT" -> hold(path.group(1), parameters(http));
      case "POST/pay" -> pay(path.group(1));
      case "POST/cancel" -> cancel(path.group(1));
      default -> Answer.error(404, "no such route");
    };
  }

  private Answer hold(String id, Map<String, String> parameters) {
    String quantity = parameters.getOrDefault("quantity", "1");
    if (!quantity.matches("\\d{1,13}")) {
      return Answer.error(400, "quantity must be a whole number");
    }
    var line =
        Line.newBuilder()
            .setSku(parameters.getOrDefault("sku", ""))
            .setQuantity(Long.parseLong(quantity));
    var request = FreezeRequest.newBuilder().setReservationId(id).addLines(line).setTtl(HOLD);
    return Answer.of(inventory.freeze(request.build()).getReservation());
  }

  /** With {@code retake}, a payment after the hold has lapsed succeeds while stock lasts. */
  private Answer pay(String id) {
    var request = ConfirmRequest.newBuilder().setReservationId(id).setRetake(true);
    return Answer.of(inventory.confirm(request.build()).getReservation());
  }

  private Answer cancel(String id) {
    var request = ReleaseRequest.newBuilder().setReservationId(id);
    return Answer.of(inventory.release(request.build()).getReservation());
  }

  private Answer failure(StatusRuntimeException error) {
    Status.Code code = error.getStatus().getCode();
    if (code == Status.Code.UNAVAILABLE) {
      // Java has no setting for it, and would wait up to two minutes before it reconnects.
      channel.resetConnectBackoff();
    }
    // After any other code the outcome is unknown, and 503 asks for the same request again.
    int status =
        switch (code) {
          case INVALID_ARGUMENT -> 400;
          case NOT_FOUND -> 404;
          case ALREADY_EXISTS, FAILED_PRECONDITION -> 409;
          default -> 503;
        };
    return Answer.error(
        status, Inventory.refusalOf(error).map(it -> it.getReason().name()).orElse(code.name()));
  }

  private static Map<String, String> parameters(HttpExchange http) {
    var parameters = new HashMap<String, String>();
    for (String pair : Objects.requireNonNullElse(http.getRequestURI().getRawQuery(), "").split("&")) {
      String[] parts = pair.split("=", 2);
      if (parts.length == 2) {
        parameters.put(parts[0], URLDecoder.decode(parts[1], UTF_8));
      }
    }
    return parameters;
  }
}
