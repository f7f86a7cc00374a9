// Comparing texts as people read them.
#pragma once

#include <string>
#include <string_view>

namespace inventoryd {

// Unicode's composed form, NFC.
std::string Compose(std::string_view text);

// Equal for texts that differ only in letter case, character width or invisible marks.
std::string Fold(std::string_view text);

}  // namespace inventoryd
