// A reservation's row. Its `record` leaves out what the other columns say, and its checksum covers
// them too. Rows from before format 3 have the whole record.
#pragma once

#include "mysql/client/connection.h"

namespace inventoryd {

// The serials of one row of reservation_due are the same but for these bits.
inline constexpr int kDueBlockBits = 8;

struct ReservationColumns {
  std::string_view id;
  int64_t state = 0;  // The ENUM lists its values in the order of the API's numbers.
  std::string_view order_id;
  std::string_view buyer_id;
  Time create_time;
  Time expire_time;  // The same as `create_time` if it has none.
};

// They point into the record.
ReservationColumns ColumnsOf(const stored::Reservation& record);
// The `record` column. It changes `record` for a moment.
std::string PackReservation(stored::Reservation& record);

// All but the id, beginning with the serial.
void SelectReservationColumns(Sql& sql);
// The whole record, serialised. Empty if it is damaged.
std::optional<std::string> ReadReservation(std::string_view id, Row& row);

}  // namespace inventoryd
