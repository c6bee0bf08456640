package files

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dphist/dphist/internal/usage"
)

// A Malformed file can't be split into rows. The text gives the cause, and no line or value.
type Malformed string

func (m Malformed) Error() string { return string(m) + "; `dphist inspect` shows where" }

// An Input is an open part.
type Input struct {
	Part
	File        io.ReaderAt
	Parquet     bool
	Compression string      // or ""
	Text        io.Reader   // as UTF-8
	Direct      io.ReaderAt // Text, if that is the file's own bytes, so that any thread may read any of them

	source *source
	zstd   *zstd.Decoder
}

// Open opens a part. Its text goes through decoder, unless it has a byte-order mark.
func Open(p Part, decoder transform.Transformer) (*Input, error) {
	s, err := openSource(p)
	if err != nil {
		return nil, err
	}
	in := &Input{Part: p, File: s, source: s}
	if err := in.unwrap(decoder); err != nil {
		in.Close()
		return nil, cmp.Or(in.Err(), err)
	}
	return in, nil
}

// Err returns the first failure to fetch the part's bytes. It is the cause of whatever
// else went wrong, and voids all that was read: a search for a seam may have missed one.
func (in *Input) Err() error { return in.source.err() }

// Consumed returns how many bytes of the file Text has drawn.
func (in *Input) Consumed() int64 { return in.source.consumed.Load() }

// Close releases the file, unless it is standard input.
func (in *Input) Close() {
	if in.zstd != nil {
		in.zstd.Close()
	}
	in.source.close()
}

const bufferSize = 64 << 10

func (in *Input) unwrap(decoder transform.Transformer) error {
	source := bufio.NewReaderSize(in.source, bufferSize)
	start, _ := source.Peek(signatureBytes) // Err keeps any failure
	if expanded, err := in.decompress(source, start); err != nil {
		return err
	} else if expanded != nil {
		source = bufio.NewReaderSize(expanded, bufferSize)
		start, _ = source.Peek(signatureBytes)
	}
	if err := otherFormat(start, in.Extension()); err != nil {
		return err
	}
	// A header may well start with PAR1, but not with a control character after it.
	in.Parquet = bytes.HasPrefix(start, []byte("PAR1\x15")) || in.Extension() == ".parquet" || in.endsLikeParquet(start)
	if in.Parquet && (in.Compression != "" || in.Size == 0 && len(start) > 0) {
		return errors.New("a Parquet file can't be read from a pipe or through gzip or another compression; give the path of the plain file")
	}
	in.Text = source
	mark := len(start) - len(bytes.TrimPrefix(start, []byte("\ufeff")))
	utf16 := bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff"))
	if mark == 0 && (utf16 || decoder != transform.Nop) {
		in.Text = transform.NewReader(source, unicode.BOMOverride(decoder))
		return nil
	}
	if in.Compression == "" && in.Size > 0 && in.Path != "-" {
		in.Direct = io.NewSectionReader(in.File, int64(mark), math.MaxInt64-int64(mark))
	}
	_, err := source.Discard(mark)
	return err
}

func (in *Input) endsLikeParquet(start []byte) bool {
	var end [5]byte
	if in.Size < 12 || !bytes.HasPrefix(start, []byte("PAR1")) {
		return false
	}
	_, err := in.File.ReadAt(end[:], in.Size-5)
	return err == nil && string(end[:]) == "\x00PAR1"
}

var isBzip2 = matches("BZh", `^BZh[1-9]1AY&SY`)

// decompress returns nil for a file that is not compressed.
func (in *Input) decompress(source io.Reader, start []byte) (io.Reader, error) {
	var err error
	switch {
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		in.Compression = "gzip"
		source, err = gzip.NewReader(source)
	case bytes.HasPrefix(start, []byte("\x28\xb5\x2f\xfd")), bytes.HasPrefix(start, []byte("\x50\x2a\x4d\x18")): // or a skippable frame
		in.Compression = "zstd"
		in.zstd, err = zstd.NewReader(source, zstd.WithDecoderConcurrency(1))
		source = in.zstd
	case isBzip2(start):
		in.Compression, source = "bzip2", bzip2.NewReader(source)
	default:
		return nil, nil
	}
	damaged := Malformed(fmt.Sprintf("the %s data is damaged or cut short", in.Compression))
	if err != nil {
		return nil, damaged
	}
	return quietReader{source, damaged}, nil
}

// A quietReader hides the offset that a decompressor's errors give.
type quietReader struct {
	io.Reader
	damaged error
}

func (r quietReader) Read(b []byte) (int, error) {
	n, err := r.Reader.Read(b)
	if err != nil && !errors.Is(err, io.EOF) {
		err = r.damaged
	}
	return n, err
}

// NewDecoder returns transform.Nop for UTF-8, so that bad bytes reach the axes as they are.
func NewDecoder(name string) (transform.Transformer, error) {
	if name == "" || strings.EqualFold(name, "utf-8-sig") { // Python's name
		return transform.Nop, nil
	}
	// Python and iconv put hyphens elsewhere than the web does: latin-1, utf_16_le.
	hyphened := strings.ReplaceAll(name, "_", "-")
	for _, spelling := range []string{name, hyphened, strings.ReplaceAll(hyphened, "-", ""), strings.Replace(hyphened, "16-", "16", 1)} {
		e, err := htmlindex.Get(spelling)
		if err != nil {
			continue
		}
		switch canonical, _ := htmlindex.Name(e); canonical {
		case "utf-8":
			return transform.Nop, nil
		case "replacement": // stands for the encodings that x/text refuses
		case "iso-2022-jp": // an escape in one row changes how the next is read
		default:
			return e.NewDecoder(), nil
		}
	}
	return nil, usage.Errorf("--encoding %.40q is not known; try utf-8, windows-1252, latin1, utf-16le or shift_jis", name)
}
