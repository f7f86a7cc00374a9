#include "cli/stock_file/xml_archive.h"

#include <expat.h>
#include <unistd.h>
#include <zip.h>

#include <cstring>
#include <exception>
#include <format>

#include "cli/failure.h"
#include "cli/output/text.h"

namespace inventoryd::cli {
namespace {

constexpr int kXmlBlockBytes = 64 << 10;
// The parser holds a whole tag, and a record of each open element.
constexpr int64_t kMostTagBytes = 1 << 20;
constexpr int kMostDepth = 100;

std::string_view WithoutPrefix(const char* name) {
  const char* colon = std::strchr(name, ':');
  return colon != nullptr ? colon + 1 : name;
}

Failure Damaged(std::string_view why) {
  return BadInput(std::format("the workbook is damaged: {}", Printable(why)));
}

// Keeps exceptions out of expat's frames.
class XmlParser {
 public:
  explicit XmlParser(const XmlHandlers& handlers)
      : handlers_(handlers), parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(
        parser_.get(),
        [](void* self, const char* name, const char** pairs) {
          Guard(self, [&](XmlParser& it) {
            if (++it.depth_ > kMostDepth) throw Damaged("its XML is nested too deeply");
            it.handlers_.start(WithoutPrefix(name), XmlAttributes(pairs));
          });
        },
        [](void* self, const char* name) {
          Guard(self, [&](XmlParser& it) {
            --it.depth_;
            it.handlers_.end(WithoutPrefix(name));
          });
        });
    XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int size) {
      Guard(self, [&](XmlParser& it) { it.handlers_.text({text, static_cast<size_t>(size)}); });
    });
    // Its entities could grow without limit, and no workbook has one.
    XML_SetStartDoctypeDeclHandler(
        parser_.get(), [](void* self, const char*, const char*, const char*, int) {
          Guard(self, [](XmlParser&) { throw Damaged("its XML has a DOCTYPE"); });
        });
  }

  // Returns how many bytes it took; 0 at the end.
  int64_t Feed(zip_file_t* member) {
    void* block = XML_GetBuffer(parser_.get(), kXmlBlockBytes);
    if (block == nullptr) throw std::bad_alloc();
    const int64_t size = zip_fread(member, block, kXmlBlockBytes);
    if (size < 0) throw Damaged(zip_file_strerror(member));
    bytes_since_event_ += size;
    const auto status = XML_ParseBuffer(parser_.get(), static_cast<int>(size), size == 0 ? 1 : 0);
    if (failure_) std::rethrow_exception(failure_);
    if (status != XML_STATUS_OK) throw Damaged(XML_ErrorString(XML_GetErrorCode(parser_.get())));
    if (bytes_since_event_ > kMostTagBytes) throw Damaged("an XML tag has more than 1 MiB");
    return size;
  }

 private:
  static void Guard(void* self, auto handle) {
    XmlParser& it = *static_cast<XmlParser*>(self);
    if (it.failure_) return;
    it.bytes_since_event_ = 0;
    try {
      handle(it);
    } catch (...) {
      it.failure_ = std::current_exception();
      XML_StopParser(it.parser_.get(), XML_FALSE);
    }
  }

  const XmlHandlers& handlers_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_;
  std::exception_ptr failure_;
  int depth_ = 0;
  int64_t bytes_since_event_ = 0;
};

}  // namespace

std::string_view XmlAttributes::operator[](std::string_view name) const {
  for (const char** pair = pairs_; *pair != nullptr; pair += 2) {
    if (WithoutPrefix(pair[0]) == name) return pair[1];
  }
  return {};
}

XmlArchive::XmlArchive(std::FILE* file) : archive_(nullptr, zip_discard) {
  const int own = dup(fileno(file));
  archive_.reset(zip_fdopen(own, 0, nullptr));
  if (archive_) return;
  close(own);
  throw Damaged("it is not a whole zip archive");
}

bool XmlArchive::Parse(const std::string& member, const XmlHandlers& handlers) {
  zip_stat_t facts;
  if (zip_stat(archive_.get(), member.c_str(), ZIP_FL_NOCASE, &facts) != 0) return false;
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> opened(
      zip_fopen_index(archive_.get(), facts.index, 0), zip_fclose);
  if (!opened) throw Damaged(zip_strerror(archive_.get()));
  if (facts.size > kMostUnpackedBytes) {
    throw BadInput(std::format("{} unpacks to {} bytes; the limit is 2 GiB. Save it as CSV",
                               Quoted(member), Grouped(static_cast<int64_t>(facts.size))));
  }
  XmlParser parser(handlers);
  for (uint64_t unpacked = 0; !handlers.has_enough();) {
    const int64_t size = parser.Feed(opened.get());
    if (size == 0) break;
    unpacked += size;
    if (unpacked > facts.size) throw Damaged("it unpacks to more than it says");
  }
  return true;
}

}  // namespace inventoryd::cli
