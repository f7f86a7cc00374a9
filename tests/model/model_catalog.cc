// The settings of warehouses, SKUs and lots.
#include "model/model.h"

namespace inventoryd::test::model {

// The mask names kind, priority, buffer, closed and last_resort.
void Model::Check(const api::UpdateWarehouseRequest& request,
                  const Reply<api::UpdateWarehouseResponse>& reply) {
  if (Repeats(request, reply, reply.response.replayed())) return;
  Ruling().Admits(reply);
  Require(reply->warehouse().SerializeAsString() == request.warehouse().SerializeAsString(),
          "the masked fields change");
  world_.warehouses[request.warehouse().warehouse()] = request.warehouse();
  Remember(request);
}

// The mask names every field.
void Model::Check(const api::UpdateSkuPolicyRequest& request,
                  const Reply<api::UpdateSkuPolicyResponse>& reply) {
  if (Repeats(request, reply, reply.response.replayed())) return;
  Ruling ruling;
  MustExist({request.policy().sku()}, ruling);
  if (!ruling.Admits(reply)) return;
  Require(reply->policy().SerializeAsString() == request.policy().SerializeAsString(),
          "the masked fields change");
  world_.skus[request.policy().sku()] = request.policy();
  Remember(request);
}

void Model::Check(const api::BlockLotRequest& request, const Reply<api::BlockLotResponse>& reply) {
  if (Repeats(request, reply, reply.response.replayed())) return;
  const Place lot = {request.sku(), "", request.lot()};
  Ruling ruling;
  MustExist(lot, ruling);
  ruling.MustRefuse(!world_.lots.contains(lot), api::REASON_UNKNOWN_LOT);
  if (!ruling.Admits(reply)) return;
  world_.lots.at(lot).blocked = !request.unblock();
  Remember(request);
}

void Model::Check(const api::UpdateLotRequest& request,
                  const Reply<api::UpdateLotResponse>& reply) {
  if (Repeats(request, reply, reply.response.replayed())) return;
  const Place lot = {request.sku(), "", request.lot()};
  Ruling ruling;
  MustExist(lot, ruling);
  ruling.MustRefuse(!world_.lots.contains(lot), api::REASON_UNKNOWN_LOT);
  if (!ruling.Admits(reply)) return;
  world_.lots.at(lot).expiry = request.lot_expiry();
  Remember(request);
}

}  // namespace inventoryd::test::model
