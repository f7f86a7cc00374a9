FROM debian:12-slim AS build
WORKDIR /src
COPY scripts/packages scripts/
COPY scripts/lib/common.sh scripts/lib/
RUN scripts/packages build package
COPY . .
RUN scripts/build -DINVENTORYD_TESTS=OFF && cd build && cpack

FROM debian:12-slim
COPY --from=build /src/build/inventoryd_*.deb /tmp/
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates /tmp/inventoryd_*.deb \
    && rm -rf /var/lib/apt/lists/* /tmp/inventoryd_*.deb
USER inventoryd
# The daemon refuses this address until it has credentials or INVENTORYD_ALLOW_ANONYMOUS.
ENV INVENTORYD_LISTEN=0.0.0.0:50051
EXPOSE 50051
HEALTHCHECK --interval=5s --timeout=5s --start-period=60s CMD ["inventoryctl", "status", "--quiet"]
ENTRYPOINT ["inventoryd"]
