// The answers of Reports, each on one connection. They leave no transaction open, unless they
// throw.
#pragma once

#include "mysql/site.h"

namespace inventoryd {

// flow_lists.cc
std::string ListFlows(Sql& sql, const v1::ListFlowsRequest& filter, const Page& page,
                      v1::ListFlowsResponse& response);
// It leaves none open when it throws StaleCursor.
FeedCursor SelectFeed(Sql& sql, const FeedStart& start, Repeated<v1::Flow>& flows);

// stock_lists.cc
std::string ListStock(Sql& sql, OldSkus& old_skus, const v1::ListStockRequest& filter,
                      const Page& page, v1::ListStockResponse& response);
std::string ListWarehouses(Sql& sql, const Page& page, v1::ListWarehousesResponse& response);
bool SelectBuckets(Sql& sql, const std::string& sku, v1::GetBucketsResponse& response);
Reports::StockFound SelectStocked(Sql& sql, const std::string& warehouse,
                                  Steady::time_point deadline);

// brief_list.cc
std::string ListBriefly(Sql& sql, const v1::ListStockRequest& filter, const Page& page,
                        v1::ListStockResponse& response);

// sales_list.cc
std::string ListSales(Sql& sql, const v1::ListSalesRequest& filter, const Page& page,
                      v1::ListSalesResponse& response);

// past_levels.cc
CountWithHistory SelectPast(Sql& sql, OldSkus& old_skus, const v1::CountRequest& request);
UndoWithHistory SelectPast(Sql& sql, const v1::UndoCountRequest& request);
Outcome CountOnSnapshot(Sql& sql, OldSkus& old_skus, const v1::CountRequest& request, Time now,
                        Arena& arena);

// record_lists.cc
std::string ListReservations(Sql& sql, const v1::ListReservationsRequest& filter, const Page& page,
                             v1::ListReservationsResponse& response);
std::string ListTransfers(Sql& sql, const v1::ListTransfersRequest& filter, const Page& page,
                          v1::ListTransfersResponse& response);

// Adds a statement for the open holds of a bounded run of serials after `serial`, which selects
// what SelectReservationColumns does after the id, and lacks its end. Returns the run's last
// serial, or 0 if there are no more.
int64_t SelectOpenHolds(Sql& sql, int64_t serial);

}  // namespace inventoryd
