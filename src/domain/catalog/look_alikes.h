// Names that differ from a known one only in letter case or character width are mostly typing
// errors, and would split a warehouse's stock or let a recalled lot be sold.
#pragma once

#include "domain/outcome.h"

namespace inventoryd {

// An id that look-alikes share. That of an id in ASCII capitals is the id itself.
std::string LikenessOf(std::string_view id);

// These are null for a name that exists, and for one that looks like no other.
v1::Refusal* RefuseSimilarWarehouse(Tx& tx, std::string_view id);
v1::Refusal* RefuseSimilarLot(Tx& tx, std::string_view sku, std::string_view lot);

// Lets later look-alikes find a new lot, through the lot record that its likeness names.
void NoteNewLot(Tx& tx, std::string_view sku, std::string_view lot);

}  // namespace inventoryd
