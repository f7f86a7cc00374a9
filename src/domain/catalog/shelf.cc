#include "domain/catalog/shelf.h"

namespace inventoryd {
namespace {

constexpr std::string_view kUndated = "~";
constexpr size_t kDateSize = std::string_view("YYYY-MM-DD").size();
constexpr int kPagePlaces = 128;

// The index of the link to the page where `place` belongs; -1 for the first page.
int LinkTo(const stored::ShelfPage& first, std::string_view place) {
  const auto& links = first.later_pages();
  const auto reached = [&](const stored::ShelfPage::Link& it) { return it.first_place() <= place; };
  return static_cast<int>(std::partition_point(links.begin(), links.end(), reached) -
                          links.begin()) -
         1;
}

uint32_t PageAt(const stored::ShelfPage& first, int link) {
  return link < 0 ? 0 : first.later_pages(link).page();
}

uint32_t UnusedPage(const stored::ShelfPage& first) {
  absl::flat_hash_set<uint32_t> used;
  for (const stored::ShelfPage::Link& link : first.later_pages()) used.insert(link.page());
  uint32_t page = 1;
  while (used.contains(page)) ++page;
  return page;
}

template <class T>
T& InsertAt(Repeated<T>& items, ptrdiff_t index) {
  T& item = *items.Add();
  std::rotate(items.pointer_begin() + index, items.pointer_end() - 1, items.pointer_end());
  return item;
}

}  // namespace

std::string PlaceOf(std::string_view lot, std::string_view expiry) {
  return std::string(expiry.empty() ? kUndated : expiry).append(lot);
}

std::string_view LotAt(std::string_view place) {
  return place.substr(place.starts_with(kUndated) ? kUndated.size() : kDateSize);
}

Key Shelf::PageKey(uint32_t page) const { return ShelfPageKey(sku_, settings_.warehouse(), page); }

const stored::ShelfPage& Shelf::Page(uint32_t page) const {
  return tx_.GetOrBlank<stored::ShelfPage>(PageKey(page));
}

stored::ShelfPage& Shelf::EditPage(uint32_t page) const {
  return tx_.Edit<stored::ShelfPage>(PageKey(page));
}

void Shelf::Each(const stored::Sku& sku, absl::FunctionRef<bool(std::string_view place)> visit,
                 std::string_view after) const {
  if (!Contains(sku.lotted(), number_)) {
    if (Contains(sku.shelves(), number_) && after.empty()) visit(kUndated);
    return;
  }
  const stored::ShelfPage& first = first_page();
  for (int link = LinkTo(first, after); link < first.later_pages_size(); ++link) {
    const auto& places = (link < 0 ? first : Page(PageAt(first, link))).places();
    if (link >= 0 && places.empty()) return;  // It is still to be loaded.
    for (auto next = std::upper_bound(places.begin(), places.end(), after); next != places.end();
         ++next) {
      if (!visit(*next)) return;
    }
  }
}

absl::InlinedVector<std::string_view, 2> Shelf::All(const stored::Sku& sku) const {
  if (Contains(sku.lotted(), number_)) {
    for (const auto& link : first_page().later_pages()) tx_.Want(PageKey(link.page()));
  }
  absl::InlinedVector<std::string_view, 2> places;
  Each(sku, [&](std::string_view place) {
    places.push_back(place);
    return true;
  });
  return places;
}

void Shelf::Insert(const std::string& place) const {
  stored::ShelfPage& first = EditFirstPage();
  const int link = LinkTo(first, place);
  auto& places = *EditPage(PageAt(first, link)).mutable_places();
  const auto index = std::lower_bound(places.begin(), places.end(), place) - places.begin();
  if (index < places.size() && places[static_cast<int>(index)] == place) return;
  InsertAt(places, index) = place;
  first.set_size(first.size() + 1);
  if (places.size() <= kPagePlaces) return;

  const int kept = kPagePlaces / 2;
  const uint32_t page = UnusedPage(first);
  EditPage(page).mutable_places()->Assign(places.begin() + kept, places.end());
  stored::ShelfPage::Link& added = InsertAt(*first.mutable_later_pages(), link + 1);
  added.set_first_place(places[kept]);
  added.set_page(page);
  places.DeleteSubrange(kept, places.size() - kept);
}

void Shelf::Erase(std::string_view place) const {
  stored::ShelfPage& first = EditFirstPage();
  const int link = LinkTo(first, place);
  auto& places = *EditPage(PageAt(first, link)).mutable_places();
  const auto found = std::lower_bound(places.begin(), places.end(), place);
  if (found == places.end() || *found != place) return;
  places.erase(found);
  first.set_size(first.size() - 1);
  if (link >= 0 && places.empty()) first.mutable_later_pages()->DeleteSubrange(link, 1);
}

}  // namespace inventoryd
