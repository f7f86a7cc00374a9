#!/usr/bin/env bash
# Builds the Java example on Debian's libraries, and runs its test against the daemon in BUILD_FOLDER.
# shellcheck source=scripts/lib/servers.sh
source "$(dirname "$0")/../../scripts/lib/servers.sh"

build=$(realpath "${1:?usage: java_test.sh BUILD_FOLDER}")
start_scratch_stores
mkdir "$scratch/generated" "$scratch/classes"

classes=$scratch/classes:$root/config
for jar in grpc-{api,context,core,netty,protobuf,protobuf-lite,stub} protobuf guava gson jsr305 \
  perfmark-api geronimo-annotation-1.3-spec error_prone_annotations \
  netty-{buffer,codec,codec-http,codec-http2,codec-socks,common,handler,handler-proxy,resolver,transport}; do
  classes+=:/usr/share/java/$jar.jar
done

cd "$root/proto"
protoc --plugin=protoc-gen-grpc-java="$(command -v grpc_java_plugin)" \
  --java_out="$scratch/generated" --grpc-java_out="$scratch/generated" inventory/v1/*.proto
compile() { javac --release 17 -proc:none -cp "$classes" -d "$scratch/classes" "$@"; }
compile -nowarn "$scratch"/generated/inventory/v1/*.java
compile -Xlint:all,-path -Werror "$root"/examples/java/src/*/java/shop/*.java

address=127.0.0.1:$(free_port)
start_daemon "$build" "$address"
java -cp "$classes" shop.OrderServiceCheck "$address"
