package columnar

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// A Group encodes some rows, a column at a time and each as one page. Several groups
// can be filled at once.
//
// A column's present has a byte for each row, 0 for a null and else 1, and its values
// leave the nulls out. Where no row is null, present may be empty.
type Group struct {
	fields  []Field
	number  int
	rows    int
	pages   []byte
	columns []format.ColumnMetaData // with offsets into pages
	err     error
	// incompressible says that the pages of the last column are not worth compressing.
	incompressible bool

	values, body, compressed, present []byte
	floats                            []float64
	dictionary                        dictionary
}

// Begin empties g, and makes it the group of w that has this number and this many rows.
func (g *Group) Begin(w *Writer, number, rows int) {
	g.fields, g.number, g.rows = w.fields, number, rows
	g.pages, g.columns, g.err = g.pages[:0], g.columns[:0], nil
}

// Integers adds a column of numbers from 0 up that mostly change by small steps. No step
// between them overflows, so their encoding is the same for an int32 and an int64.
func (g *Group) Integers(values []int32, present []byte) {
	g.begin()
	g.data(format.DeltaBinaryPacked, g.encoded(parquet.DeltaBinaryPacked.EncodeInt32(g.values, values)), present)
}

// Texts is strings, each after four bytes of its length.
type Texts struct {
	plain []byte
	n     int
}

// Reset empties t.
func (t *Texts) Reset() { t.plain, t.n = t.plain[:0], 0 }

// Add adds the text that write appends, and returns its place.
func (t *Texts) Add(write func(dst []byte, i int) []byte, i int) int32 {
	start := len(t.plain)
	t.plain, t.n = write(append(t.plain, 0, 0, 0, 0), i), t.n+1
	binary.LittleEndian.PutUint32(t.plain[start:], uint32(len(t.plain)-start-4))
	return int32(t.n - 1)
}

// Strings adds a column of the texts at these indexes, which must then be distinct
// texts; or, with no indexes, of all texts in turn.
func (g *Group) Strings(texts *Texts, indexes []int32, present []byte) {
	g.begin()
	if len(indexes) == 0 {
		g.data(format.Plain, texts.plain, present)
	} else {
		g.indexed(texts.plain, texts.n, indexes, present)
	}
}

// encoded keeps what an encoder has made of g.values.
func (g *Group) encoded(values []byte, err error) []byte {
	g.values, g.err = values, cmp.Or(g.err, err)
	return values
}

// begin starts the next column.
func (g *Group) begin() Field {
	f := g.fields[len(g.columns)]
	g.incompressible = false
	g.columns = append(g.columns, format.ColumnMetaData{
		Type: f.Type, PathInSchema: []string{f.Name}, Codec: format.Snappy, NumValues: int64(g.rows),
	})
	return f
}

func (g *Group) indexed(dictionary []byte, entries int, indexes []int32, present []byte) {
	column := &g.columns[len(g.columns)-1]
	column.DictionaryPageOffset, column.Encoding = int64(len(g.pages)), []format.Encoding{format.Plain}
	about := format.DictionaryPageHeader{NumValues: int32(entries), Encoding: format.Plain}
	g.page(format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(about)}, dictionary)
	width := bits.Len(uint(entries - 1))
	g.encoded((&rle.Encoding{BitWidth: width}).EncodeInt32(g.values, indexes))
	g.values = slices.Insert(g.values, 0, byte(width))
	g.data(format.RLEDictionary, g.values, present)
}

// data adds the column's page of encoded values.
func (g *Group) data(encoding format.Encoding, body, present []byte) {
	column := &g.columns[len(g.columns)-1]
	column.DataPageOffset, column.Encoding = int64(len(g.pages)), append(column.Encoding, format.RLE, encoding)
	var nulls int64
	if g.fields[len(g.columns)-1].Optional {
		levels := append(binary.AppendUvarint(nil, uint64(g.rows)<<1), 1) // one run of ones
		if len(present) > 0 {
			var err error
			levels, err = (&rle.Encoding{BitWidth: 1}).EncodeLevels(nil, present)
			nulls, g.err = int64(bytes.Count(present, []byte{0})), cmp.Or(g.err, err)
		}
		g.body = append(append(binary.LittleEndian.AppendUint32(g.body[:0], uint32(len(levels))), levels...), body...)
		body = g.body
	}
	column.Statistics.NullCount = nulls
	about := format.DataPageHeader{
		NumValues: int32(g.rows), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: column.Statistics,
	}
	g.page(format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(about)}, body)
}

// page adds a page to the last column.
func (g *Group) page(header format.PageHeader, body []byte) {
	if len(body) > math.MaxInt32/2 {
		g.err = errors.New("the labels are too long for a Parquet file")
		return
	}
	if g.incompressible {
		g.compressed = snappyLiteral(g.compressed[:0], body)
	} else {
		g.compressed = s2.EncodeSnappy(g.compressed[:cap(g.compressed)], body)
	}
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(body)), int32(len(g.compressed))
	header.CRC = int32(crc32.ChecksumIEEE(g.compressed))
	head, err := thrift.Marshal(new(thrift.CompactProtocol), &header)
	g.pages, g.err = append(append(g.pages, head...), g.compressed...), cmp.Or(g.err, err)
	column := &g.columns[len(g.columns)-1]
	column.TotalUncompressedSize += int64(len(head) + len(body))
	column.TotalCompressedSize += int64(len(head) + len(g.compressed))
}

// snappyLiteral appends a Snappy block that holds a body as it is, which must not be empty. A chunk
// could name no codec instead, but parquet-go reads all of a column with the codec of its first.
func snappyLiteral(dst, body []byte) []byte {
	const fourBytesOfLength = 63 << 2
	dst = append(binary.AppendUvarint(dst, uint64(len(body))), fourBytesOfLength)
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(body)-1)), body...)
}
