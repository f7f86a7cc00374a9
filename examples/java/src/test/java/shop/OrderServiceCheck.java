package shop;

import inventory.v1.GetStockRequest;
import inventory.v1.InventoryServiceGrpc;
import inventory.v1.ReceiveLine;
import inventory.v1.ReceiveRequest;
import inventory.v1.WarehouseServiceGrpc;
import io.grpc.ManagedChannel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.atomic.AtomicBoolean;

/** Runs the service against the empty daemon at HOST:PORT, and exits 1 on a wrong answer. */
public final class OrderServiceCheck {
  private static final HttpClient HTTP = HttpClient.newHttpClient();
  /** The relay cuts the connection in place of the next reply that holds this. */
  private static final String LOST_ORDER = "reply-is-lost";
  private static final AtomicBoolean REPLY_WAS_LOST = new AtomicBoolean();

  private OrderServiceCheck() {}

  public static void main(String[] arguments) {
    try {
      check(arguments[0]);
      System.exit(0);
    } catch (Exception | AssertionError failure) {
      failure.printStackTrace();
      System.exit(1);
    }
  }

  private static void check(String daemon) throws IOException, InterruptedException {
    ManagedChannel direct = Inventory.connect(daemon);
    var line = ReceiveLine.newBuilder().setSku("green tea").setQuantity(10);
    WarehouseServiceGrpc.newBlockingStub(direct)
        .receive(ReceiveRequest.newBuilder().setRequestId("delivery").addLines(line).build());

    var relayed = Inventory.connect("127.0.0.1:" + startRelay(daemon));
    var orders = "http://127.0.0.1:" + OrderService.start(relayed, 0).getAddress().getPort() + "/orders/";
    var tea = "?sku=green+tea&quantity=";
    for (int repeat = 0; repeat < 2; ++repeat) {
      expect("PUT", orders + "1" + tea + "4", 200, "STATE_FROZEN");
    }
    expect("POST", orders + "1/pay", 200, "STATE_CONFIRMED");
    expect("PUT", orders + "2" + tea + "7", 409, "REASON_INSUFFICIENT_STOCK");
    expect("PUT", orders + "2" + tea + "1.5", 400, "whole number");
    expect("POST", orders + "2/pay", 404, "REASON_UNKNOWN_RESERVATION");
    expect("PUT", orders + "3" + tea + "6", 200, "STATE_FROZEN");
    expect("POST", orders + "3/cancel", 200, "STATE_RELEASED");

    expect("PUT", orders + LOST_ORDER + tea + "2", 200, "STATE_FROZEN");
    require(REPLY_WAS_LOST.get(), "no reply was lost");
    var total =
        InventoryServiceGrpc.newBlockingStub(direct)
            .getStock(GetStockRequest.newBuilder().addSkus("green tea").build())
            .getStocks(0)
            .getTotal();
    require(total.getAvailable() == 4 && total.getFrozen() == 2 && total.getSold() == 4, total);
  }

  private static void expect(String method, String url, int status, String text)
      throws IOException, InterruptedException {
    var request = HttpRequest.newBuilder(URI.create(url)).method(method, HttpRequest.BodyPublishers.noBody());
    var response = HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
    require(
        response.statusCode() == status && response.body().contains(text),
        url + ": " + response.statusCode() + " " + response.body());
  }

  private static void require(boolean holds, Object failure) {
    if (!holds) {
      throw new AssertionError(failure);
    }
  }

  private interface Task {
    void run() throws IOException;
  }

  private static void inBackground(Task task) {
    new Thread(
            () -> {
              try {
                task.run();
              } catch (IOException cut) {
                // The other direction has closed the sockets.
              }
            })
        .start();
  }

  private static int startRelay(String daemon) throws IOException {
    var listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    var target = URI.create("tcp://" + daemon);
    inBackground(
        () -> {
          while (!listener.isClosed()) {
            Socket client = listener.accept();
            Socket server = new Socket(target.getHost(), target.getPort());
            inBackground(() -> client.getInputStream().transferTo(server.getOutputStream()));
            inBackground(() -> relayReplies(server, client));
          }
        });
    return listener.getLocalPort();
  }

  private static void relayReplies(Socket server, Socket client) throws IOException {
    try (server;
        client) {
      var bytes = new byte[1 << 16];
      for (int size; (size = server.getInputStream().read(bytes)) > 0; ) {
        var text = new String(bytes, 0, size, StandardCharsets.ISO_8859_1);
        if (text.contains(LOST_ORDER) && !REPLY_WAS_LOST.getAndSet(true)) {
          return;
        }
        client.getOutputStream().write(bytes, 0, size);
      }
    }
  }
}
