/* The numbers of the fields are those of the format's parquet.thrift, in Thrift's compact protocol. */
#include "core/export/parquet.h"

#include "core/base/varint.h"

#include <zstd.h>

#define MAGIC "PAR1"

enum { ROWS_IN_A_GROUP = 1 << 17, MOST_BYTES_IN_A_PAGE = 1 << 24, LEVEL = 3 };
enum { THRIFT_I32 = 5, THRIFT_I64, THRIFT_BINARY = 8, THRIFT_LIST, THRIFT_STRUCT = 12 };
enum { PLAIN = 0, RLE = 3, OPTIONAL = 1, UTF8 = 0, ZSTD_CODEC = 6, DATA_PAGE = 0 };

static const int physical_types[] = {[BL_SQL_INTEGER] = 2, [BL_SQL_REAL] = 5, [BL_SQL_TEXT] = 6};

typedef struct {
  GByteArray *present; /* a bit for each row */
  GByteArray *values;
} Column;

struct BlParquet {
  FILE *stream;
  const char *const *names;
  BlSqlType *types;
  guint count;
  Column *columns;
  int64_t offset;
  int64_t rows;
  guint group_rows;
  guint groups;
  GByteArray *footer; /* the row groups so far */
};

static void put_byte(GByteArray *bytes, unsigned byte) {
  g_byte_array_append(bytes, &(uint8_t){(uint8_t)byte}, 1);
}

static void put_varint(GByteArray *bytes, uint64_t value) {
  uint8_t buffer[BL_VARINT_MAX_BYTES];
  g_byte_array_append(bytes, buffer, (guint)(bl_varint_put(buffer, value) - buffer));
}

static void put_length(GByteArray *bytes, size_t length) {
  g_byte_array_append(bytes, (const uint8_t *)&(uint32_t){GUINT32_TO_LE((uint32_t)length)}, sizeof(uint32_t));
}

/* `step` is from the number of the struct's last field. */
static void put_field(GByteArray *bytes, unsigned step, unsigned type) {
  put_byte(bytes, step << 4 | type);
}

/* No number here is negative. */
static void put_number(GByteArray *bytes, unsigned step, unsigned type, int64_t value) {
  put_field(bytes, step, type);
  put_varint(bytes, (uint64_t)value << 1);
}

static void put_text(GByteArray *bytes, const char *text) {
  put_varint(bytes, strlen(text));
  g_byte_array_append(bytes, (const uint8_t *)text, (guint)strlen(text));
}

static void put_list(GByteArray *bytes, unsigned step, unsigned type, guint count) {
  enum { LONG_LIST = 15 };
  put_field(bytes, step, THRIFT_LIST);
  put_byte(bytes, MIN(count, LONG_LIST) << 4 | type);
  if (count >= LONG_LIST)
    put_varint(bytes, count);
}

static void end_struct(GByteArray *bytes) {
  put_byte(bytes, 0);
}

static void write_bytes(BlParquet *parquet, const void *bytes, size_t size) {
  fwrite(bytes, 1, size, parquet->stream);
  parquet->offset += (int64_t)size;
}

BlParquet *bl_parquet_begin(FILE *stream, const char *const *names, const BlSqlType *types) {
  guint count = g_strv_length((char **)names);
  BlParquet *parquet = g_new(BlParquet, 1);
  *parquet = (BlParquet){stream,
                         names,
                         g_memdup2(types, count * sizeof *types),
                         count,
                         g_new(Column, count),
                         .footer = g_byte_array_new()};
  for (guint i = 0; i < count; i++)
    parquet->columns[i] = (Column){g_byte_array_new(), g_byte_array_new()};
  write_bytes(parquet, MAGIC, strlen(MAGIC));
  return parquet;
}

/* Which rows have a value, as one run of packed bits; and then those values. */
static GByteArray *make_page(const Column *column) {
  g_autoptr(GByteArray) levels = g_byte_array_new();
  put_varint(levels, (uint64_t)column->present->len << 1 | 1);
  g_byte_array_append(levels, column->present->data, column->present->len);
  GByteArray *page = g_byte_array_new();
  put_length(page, levels->len);
  g_byte_array_append(page, levels->data, levels->len);
  return g_byte_array_append(page, column->values->data, column->values->len);
}

/* A PageHeader, with its DataPageHeader. */
static GByteArray *make_header(guint rows, size_t size, size_t packed_size) {
  GByteArray *header = g_byte_array_new();
  put_number(header, 1, THRIFT_I32, DATA_PAGE);
  put_number(header, 1, THRIFT_I32, (int64_t)size);
  put_number(header, 1, THRIFT_I32, (int64_t)packed_size);
  put_field(header, 2, THRIFT_STRUCT);
  put_number(header, 1, THRIFT_I32, rows);
  put_number(header, 1, THRIFT_I32, PLAIN);
  put_number(header, 1, THRIFT_I32, RLE);
  put_number(header, 1, THRIFT_I32, RLE);
  end_struct(header);
  end_struct(header);
  return header;
}

/* Writes it as one page, and adds its ColumnChunk to the footer. Gives its size before compression. */
static int64_t write_column(BlParquet *parquet, guint index) {
  g_autoptr(GByteArray) page = make_page(&parquet->columns[index]);
  g_autofree void *packed = g_malloc(ZSTD_compressBound(page->len));
  size_t packed_size = ZSTD_compress(packed, ZSTD_compressBound(page->len), page->data, page->len, LEVEL);
  g_assert(!ZSTD_isError(packed_size));
  g_autoptr(GByteArray) header = make_header(parquet->group_rows, page->len, packed_size);
  GByteArray *footer = parquet->footer;
  put_number(footer, 2, THRIFT_I64, parquet->offset);
  put_field(footer, 1, THRIFT_STRUCT);
  put_number(footer, 1, THRIFT_I32, physical_types[parquet->types[index]]);
  put_list(footer, 1, THRIFT_I32, 2);
  put_varint(footer, PLAIN << 1);
  put_varint(footer, RLE << 1);
  put_list(footer, 1, THRIFT_BINARY, 1);
  put_text(footer, parquet->names[index]);
  put_number(footer, 1, THRIFT_I32, ZSTD_CODEC);
  put_number(footer, 1, THRIFT_I64, parquet->group_rows);
  put_number(footer, 1, THRIFT_I64, header->len + page->len);
  put_number(footer, 1, THRIFT_I64, (int64_t)(header->len + packed_size));
  put_number(footer, 2, THRIFT_I64, parquet->offset);
  end_struct(footer);
  end_struct(footer);
  write_bytes(parquet, header->data, header->len);
  write_bytes(parquet, packed, packed_size);
  g_byte_array_set_size(parquet->columns[index].present, 0);
  g_byte_array_set_size(parquet->columns[index].values, 0);
  return header->len + page->len;
}

static void write_group(BlParquet *parquet) {
  int64_t size = 0;
  put_list(parquet->footer, 1, THRIFT_STRUCT, parquet->count);
  for (guint i = 0; i < parquet->count; i++)
    size += write_column(parquet, i);
  put_number(parquet->footer, 1, THRIFT_I64, size);
  put_number(parquet->footer, 1, THRIFT_I64, parquet->group_rows);
  end_struct(parquet->footer);
  parquet->groups++;
  parquet->group_rows = 0;
}

/* Gives whether there was one. */
static bool put_value(GByteArray *values, BlSqlType type, const BlSqlValue *value) {
  uint64_t bits = (uint64_t)value->integer;
  if (value->type == BL_SQL_NULL || (type == BL_SQL_TEXT) != (value->type == BL_SQL_TEXT) ||
      (type == BL_SQL_INTEGER && value->type == BL_SQL_REAL))
    return false;
  if (type == BL_SQL_TEXT) {
    put_length(values, strlen(value->text));
    g_byte_array_append(values, (const uint8_t *)value->text, (guint)strlen(value->text));
    return true;
  }
  if (type == BL_SQL_REAL)
    memcpy(&bits, &(double){value->type == BL_SQL_REAL ? value->real : (double)value->integer}, sizeof bits);
  g_byte_array_append(values, (const uint8_t *)&(uint64_t){GUINT64_TO_LE(bits)}, sizeof bits);
  return true;
}

void bl_parquet_add_row(BlParquet *parquet, const BlSqlValue *values) {
  guint row = parquet->group_rows++;
  bool is_full = parquet->group_rows == ROWS_IN_A_GROUP;
  for (guint i = 0; i < parquet->count; i++) {
    Column *column = &parquet->columns[i];
    if (row % 8 == 0)
      put_byte(column->present, 0);
    if (put_value(column->values, parquet->types[i], &values[i]))
      column->present->data[row / 8] |= 1U << row % 8;
    is_full |= column->values->len > MOST_BYTES_IN_A_PAGE;
  }
  parquet->rows++;
  if (is_full)
    write_group(parquet);
}

/* SchemaElements: the root, and then the columns. */
static void put_schema(GByteArray *bytes, const BlParquet *parquet) {
  put_list(bytes, 1, THRIFT_STRUCT, parquet->count + 1);
  put_field(bytes, 4, THRIFT_BINARY);
  put_text(bytes, "schema");
  put_number(bytes, 1, THRIFT_I32, parquet->count);
  end_struct(bytes);
  for (guint i = 0; i < parquet->count; i++) {
    put_number(bytes, 1, THRIFT_I32, physical_types[parquet->types[i]]);
    put_number(bytes, 2, THRIFT_I32, OPTIONAL);
    put_field(bytes, 1, THRIFT_BINARY);
    put_text(bytes, parquet->names[i]);
    if (parquet->types[i] == BL_SQL_TEXT)
      put_number(bytes, 2, THRIFT_I32, UTF8);
    end_struct(bytes);
  }
}

void bl_parquet_end(BlParquet *parquet) {
  if (parquet->group_rows > 0)
    write_group(parquet);
  g_autoptr(GByteArray) metadata = g_byte_array_new();
  put_number(metadata, 1, THRIFT_I32, 1);
  put_schema(metadata, parquet);
  put_number(metadata, 1, THRIFT_I64, parquet->rows);
  put_list(metadata, 1, THRIFT_STRUCT, parquet->groups);
  g_byte_array_append(metadata, parquet->footer->data, parquet->footer->len);
  put_field(metadata, 2, THRIFT_BINARY);
  put_text(metadata, "beamline version " BL_VERSION);
  end_struct(metadata);
  put_length(metadata, metadata->len);
  write_bytes(parquet, metadata->data, metadata->len);
  write_bytes(parquet, MAGIC, strlen(MAGIC));
  for (guint i = 0; i < parquet->count; i++) {
    g_byte_array_unref(parquet->columns[i].present);
    g_byte_array_unref(parquet->columns[i].values);
  }
  g_byte_array_unref(parquet->footer);
  g_free(parquet->columns);
  g_free(parquet->types);
  g_free(parquet);
}
