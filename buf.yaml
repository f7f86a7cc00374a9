version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
  ignore:
    - proto/grpc # its names are fixed by the gRPC health protocol
