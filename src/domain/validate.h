// Checks that need no stored state. Each returns what is wrong, naming the field, or "".
#pragma once

#include "domain/types.h"
#include "inventory/v1/admin.pb.h"
#include "inventory/v1/flows.pb.h"

namespace inventoryd {

// What keeps `text` from being an id, such as "is empty"; or null.
const char* IdFault(std::string_view text);

std::string Validate(const v1::FreezeRequest& request);
std::string Validate(const v1::ImportOrderRequest& request);
std::string Validate(const v1::ConfirmRequest& request);
std::string Validate(const v1::ReleaseRequest& request);
std::string Validate(const v1::AmendRequest& request);
std::string Validate(const v1::ShipRequest& request);
std::string Validate(const v1::CancelRequest& request);
std::string Validate(const v1::ReallocateRequest& request);
std::string Validate(const v1::ReturnRequest& request);
// Only its own limits: an invalid operation is refused alone.
std::string Validate(const v1::BatchRequest& request);
std::string Validate(const v1::GetReservationRequest& request);
std::string Validate(const v1::GetStockRequest& request);
std::string Validate(const v1::ReceiveRequest& request);
std::string Validate(const v1::AdjustRequest& request);
std::string Validate(const v1::SetAsideRequest& request);
std::string Validate(const v1::CountRequest& request);
std::string Validate(const v1::UndoCountRequest& request);
std::string Validate(const v1::CreateTransferRequest& request);
std::string Validate(const v1::AdvanceTransferRequest& request);
std::string Validate(const v1::GetTransferRequest& request);
std::string Validate(const v1::UpdateWarehouseRequest& request);
std::string Validate(const v1::UpdateSkuPolicyRequest& request);
std::string Validate(const v1::GetSkuPolicyRequest& request);
std::string Validate(const v1::UpdateKitRequest& request);
std::string Validate(const v1::BlockLotRequest& request);
std::string Validate(const v1::UpdateLotRequest& request);
std::string Validate(const v1::DeleteSkuRequest& request);
std::string Validate(const v1::DeleteWarehouseRequest& request);
std::string Validate(const v1::ListFlowsRequest& request);
std::string Validate(const v1::ListSalesRequest& request);
std::string Validate(const v1::WatchFlowsRequest& request);
std::string Validate(const v1::ListWarehousesRequest& request);
std::string Validate(const v1::ListStockRequest& request);
std::string Validate(const v1::ListReservationsRequest& request);
std::string Validate(const v1::ListTransfersRequest& request);
std::string Validate(const v1::GetStatusRequest& request);
std::string Validate(const v1::ReconcileRequest& request);
std::string Validate(const v1::SetUnitsRequest& request);
std::string Validate(const v1::ArchiveRequest& request);
std::string Validate(const v1::AcceptLossRequest& request);
std::string Validate(const v1::GetBucketsRequest& request);

}  // namespace inventoryd
