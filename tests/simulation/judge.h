// Compares the books with the world. It knows what the API's figures mean, and nothing of how a
// call changes them.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "simulation/world.h"
#include "support/client.h"

namespace inventoryd::test::simulation {

// What every function here throws.
struct Disagreement : std::runtime_error {
  using std::runtime_error::runtime_error;
};

Items OnHand(const api::Quantities& figures);
// All zeros if the stock does not list the place.
api::Level LevelAt(const api::Stock& stock, const Place& place);

// These three hold once every noticed event of the shelf, the SKU or the order has been reported.
void JudgeShelf(const World& world, const Place& place, const api::Level& level);
void JudgeStock(const World& world, const api::Stock& stock);
void JudgeOrder(const Order& order, const api::Reservation& reservation);

// For a shelf on which the books have just made a promise that the world already includes.
// `unreported` is what the reports that are still to come will do to the items that nobody claims.
void JudgePromise(const World& world, const Place& place, Items unreported);
void JudgeFitForSale(const World& world, const Place& place);

// All flows of one SKU, oldest first, against what it can sell now.
void JudgeFlows(const std::vector<api::Flow>& flows, Items sellable, Items low_stock_threshold);

}  // namespace inventoryd::test::simulation
