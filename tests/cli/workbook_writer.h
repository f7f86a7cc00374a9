// Writes .xlsx files for the tests, part by part.
#pragma once

#include <string>
#include <vector>

namespace inventoryd::test {

struct SheetXml {
  std::string name;
  std::string content;     // what is inside <worksheet>
  std::string attributes;  // of its entry in the workbook
};

struct WorkbookXml {
  std::vector<SheetXml> sheets;
  std::string texts;       // <si> items
  std::string styles;      // what is inside <styleSheet>
  std::string properties;  // attributes of <workbookPr>
};

void WriteWorkbook(const std::string& path, const WorkbookXml& book);

// <sheetData> for rows such as "sku|qty" and "pen|#4". A cell is text, unless it starts with # for
// a number, which "@STYLE" may follow, or with < for XML.
std::string SheetData(const std::vector<std::string>& rows);

}  // namespace inventoryd::test
