// A line "rows, columns, count", a line of each row's offset among the entries, and a line of
// their columns.
#include "assembler/tensor_files/matrix_text.h"
#include "assembler/tensor_files/text_cursor.h"

namespace lacuna {
namespace {

struct SmtxHeader {
  Shape shape;
  uint32_t entries = 0;
};

SmtxHeader parse_smtx_header(TextCursor& cursor) {
  SmtxHeader header;
  cursor.find_content();
  header.shape.push_back(cursor.read_count("the number of rows"));
  cursor.allow(',');
  header.shape.push_back(cursor.read_count("the number of columns"));
  cursor.allow(',');
  header.entries = cursor.read_count("the number of entries");
  cursor.expect_line_end();
  if (uint64_t{header.shape[0]} + 1 + header.entries > cursor.bytes_left() / 2) {
    cursor.fail_here("the file is truncated: {} bytes cannot hold its {} rows and {} entries",
                     cursor.bytes_left(), header.shape[0], header.entries);
  }
  return header;
}

}  // namespace

Shape parse_smtx_shape(const FileContents& file) {
  TextCursor cursor(file.text());
  return parse_smtx_header(cursor).shape;
}

HostEntries parse_smtx(const FileContents& file) {
  TextCursor cursor(file.text());
  const auto [shape, count] = parse_smtx_header(cursor);
  const auto read_next = [&](std::string_view what, uint32_t lowest, uint32_t highest) {
    cursor.find_content();
    return cursor.read_count(what, lowest, highest);
  };

  HostEntries entries{shape};
  entries.rows.reserve(count);
  read_next("the first row's offset", 0, 0);
  for (uint32_t row = 0; row < shape[0]; ++row) {
    entries.rows.resize(read_next("a row's offset", entries.rows.size(), count), row);
  }
  if (entries.rows.size() != count) {
    cursor.fail_here("the rows hold {} entries, but the first line says {}", entries.rows.size(),
                     count);
  }
  cursor.expect_line_end();
  if (count > 0 && shape[1] == 0) cursor.fail_here("a matrix without columns has no entries");

  entries.columns.resize(count);
  for (uint32_t& column : entries.columns) column = read_next("a column", 0, shape[1] - 1);
  if (cursor.find_content()) cursor.fail_expecting("the end of the file");
  entries.values = make_array(HostType::i8, {count}, Buffer<int8_t>(count, 1));
  return entries;
}

}  // namespace lacuna
