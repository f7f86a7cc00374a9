#include "mysql/client/parameters.h"

namespace inventoryd {

MYSQL_TIME CivilTime(Time time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  MYSQL_TIME civil{};
  civil.year = static_cast<int>(date.year());
  civil.month = static_cast<unsigned>(date.month());
  civil.day = static_cast<unsigned>(date.day());
  civil.hour = static_cast<unsigned>(clock.hours().count());
  civil.minute = static_cast<unsigned>(clock.minutes().count());
  civil.second = static_cast<unsigned>(clock.seconds().count());
  civil.second_part = clock.subseconds().count();
  civil.time_type = MYSQL_TIMESTAMP_DATETIME;
  return civil;
}

bool Parameters::Bind(MYSQL_STMT* statement, std::span<const Cell* const> values, size_t times) {
  const size_t width = values.size() / times;
  binds_.assign(width, {});
  numbers_.resize(values.size());
  data_.resize(values.size());
  sizes_.resize(values.size());
  nulls_.resize(values.size());
  times_.resize(values.size());
  for (size_t column = 0; column < width; ++column) {
    MYSQL_BIND& bind = binds_[column];
    bind.buffer_type = MYSQL_TYPE_NULL;
    const size_t first = column * times;
    for (size_t run = 0, at = first; run < times; ++run, ++at) {
      const Cell& cell = *values[run * width + column];
      const auto point = [&](enum_field_types type, const void* data, size_t size) {
        bind.buffer_type = type;
        data_[at] = data != nullptr ? data : "";
        sizes_[at] = size;
      };
      nulls_[at] = std::holds_alternative<std::nullptr_t>(cell) ? 1 : 0;
      if (const auto* number = std::get_if<int64_t>(&cell)) {
        point(MYSQL_TYPE_LONGLONG, &(numbers_[at] = *number), sizeof *number);
      } else if (const auto* text = std::get_if<std::string_view>(&cell)) {
        point(MYSQL_TYPE_STRING, text->data(), text->size());
      } else if (const auto* blob = std::get_if<Blob>(&cell)) {
        point(MYSQL_TYPE_BLOB, blob->bytes.data(), blob->bytes.size());
      } else if (const auto* time = std::get_if<Time>(&cell)) {
        point(MYSQL_TYPE_DATETIME, &(times_[at] = CivilTime(*time)), sizeof(MYSQL_TIME));
      }
    }
    bind.buffer = const_cast<void*>(data_[first]);
    bind.length = &sizes_[first];
#ifdef LIBMARIADB
    if (times == 1) continue;
    // Numbers stand in an array, and all else is pointed to by one.
    if (bind.buffer_type == MYSQL_TYPE_NULL) bind.buffer_type = MYSQL_TYPE_LONGLONG;
    bind.buffer = &numbers_[first];
    if (bind.buffer_type != MYSQL_TYPE_LONGLONG) bind.buffer = static_cast<void*>(&data_[first]);
    static_assert(STMT_INDICATOR_NULL == 1);
    bind.u.indicator = &nulls_[first];
#endif
  }
#ifdef LIBMARIADB
  const unsigned array_size = times > 1 ? static_cast<unsigned>(times) : 0;
  mysql_stmt_attr_set(statement, STMT_ATTR_ARRAY_SIZE, &array_size);
#endif
  return !mysql_stmt_bind_param(statement, binds_.data());
}

}  // namespace inventoryd
