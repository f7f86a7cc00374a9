// Writes reservations' rows, and what leads to them: by deadline, by order and by lot.
#pragma once

#include <deque>

#include "mysql/client/upsert.h"
#include "mysql/rows/reservation_row.h"

namespace inventoryd {

class ReservationWriter {
 public:
  struct Written {
    const stored::RecordWrite* write = nullptr;  // The last.
    stored::Reservation* record = nullptr;
    int64_t serial = 0;
    bool is_new = false;
    std::array<int64_t, 2> first_flows{};  // Of its first two steps.
  };

  ReservationWriter();

  // In order. It must outlive the writer.
  void Add(const stored::RecordWrite& write);
  // Adds statements that find the serials that the records lack. `all` trusts no record to be new.
  void SelectSerials(Sql& sql, bool all);
  // Once those have run. Returns the last serial.
  int64_t NumberNew(int64_t last_serial);
  // In the order of their serials.
  std::vector<std::string> NewIds() const;
  // Null if it is not written.
  Written* Find(std::string_view id);

  // A new row that has no flows points to `next_flow`.
  void MakeRows(int64_t next_flow, int64_t writer);
  const Upsert& new_rows() const { return new_rows_; }
  // All but those. May leave statements in `sql`.
  void SendRest(Sql& sql) const;

 private:
  Arena arena_;
  std::vector<Written> written_;    // In the order in which they first came.
  std::vector<Written*> in_order_;  // In that in which they are sent, and new ones get serials.
  ViewMap<size_t> places_;
  std::vector<std::string> packed_;
  Upsert new_rows_;
  Upsert changed_rows_;
  Upsert due_;
  Upsert orders_;
  Upsert lots_;
};

}  // namespace inventoryd
