#pragma once

#include <functional>
#include <list>
#include <string>

#include "faults/random.h"
#include "simulation/world.h"

namespace inventoryd::test::simulation {

struct Report {
  std::string subject;         // an order, a lorry or a lot; empty: none
  Moves moves;                 // what it tells the books
  std::function<void()> send;  // must not use the tray
  bool is_count = false;

  bool Concerns(const Place& place) const;
};

// Reports that have not reached the books yet. They overtake each other freely, except that those
// of one subject keep their order, and goods are not booked out before they are booked in.
class InTray {
 public:
  void Add(Report report) { reports_.push_back(std::move(report)); }

  // Each also delivers the reports that have to come before.
  void DeliverNewest() { Deliver(std::prev(reports_.end())); }
  void DeliverAny(faults::Random& random);
  void DeliverIf(const std::function<bool(const Report&)>& wanted);
  void DeliverAbout(const std::string& subject);
  void DeliverAbout(const Place& place);
  void DeliverAll();

  bool Concerns(const std::string& subject) const;
  bool Concerns(const Place& place) const;
  // What the waiting reports will do to the good items that nobody claims.
  Items UnclaimedChange(const Place& place) const;

 private:
  void Deliver(std::list<Report>::iterator report);

  std::list<Report> reports_;  // oldest first
};

}  // namespace inventoryd::test::simulation
