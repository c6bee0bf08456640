package rows

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/dphist/dphist/internal/rows/files"
)

// readInPieces reads each piece on its own, as the machines of a cluster do.
func readInPieces(t *testing.T, path string, opt Options, pieces int) (rows []string, err error) {
	for i := range pieces {
		opt.Listed = &files.Listing{Parts: []files.Part{{Path: path, Size: must(os.Stat(path)).Size(), Piece: files.Piece{Index: i, Of: pieces}}}}
		some, fault := readInStripes(t, path, opt, 1+i%2, 0)
		rows, err = append(rows, some...), errors.Join(err, fault)
	}
	slices.Sort(rows)
	return rows, err
}

func TestPiecesOfTextHaveEachRowOnce(t *testing.T) {
	rng, dir := rand.New(rand.NewPCG(41, 42)), t.TempDir()
	for range 400 {
		text := trickyText(rng)
		path, pieces := write(t, filepath.Join(dir, "a.csv"), text), 2+rng.IntN(12)
		opt := Options{Quote: []string{"", "double", "double", "none"}[rng.IntN(4)], User: "id"}
		want, wantErr := readInStripes(t, path, opt, 1, 0)
		got, err := readInPieces(t, path, opt, pieces)
		if wantErr == nil && (err != nil || !slices.Equal(got, want)) || wantErr != nil && !strings.Contains(fmt.Sprint(err), wantErr.Error()) {
			t.Fatalf("%q with %+v in %d pieces:\n got %q, %v\nwant %q, %v", text, opt, pieces, got, err, want, wantErr)
		}
	}
}

func TestPiecesOfParquetHaveEachRowOnce(t *testing.T) {
	type row struct {
		X int64  `parquet:"x"`
		Y string `parquet:"y"`
	}
	var all []row
	for i := range int64(70) {
		all = append(all, row{i / 7, "a"})
	}
	path := filepath.Join(t.TempDir(), "a.parquet")
	if err := parquet.WriteFile(path, all, parquet.MaxRowsPerRowGroup(10)); err != nil {
		t.Fatal(err)
	}
	for pieces := 1; pieces < 10; pieces++ {
		if got := must(readInPieces(t, path, Options{}, pieces)); !slices.Equal(got, must(readInStripes(t, path, Options{}, 1, 0))) || len(got) != len(all) {
			t.Errorf("%d pieces have %q", pieces, got)
		}
	}
	if got := must(ReadHeader(must(files.List([]string{path}, nil)).Parts[0], Options{})).Pieces(1); got != 7 {
		t.Errorf("7 row groups make %d pieces", got)
	}
}

func TestCompressedTextIsOnePiece(t *testing.T) {
	text := "x,y\n" + strings.Repeat("1,a\n", 9)
	for path, want := range map[string]int{write(t, "a.csv", text): 4, write(t, "a.csv.gz", zipped(text)): 1} {
		if got := must(ReadHeader(must(files.List([]string{path}, nil)).Parts[0], Options{})).Pieces(10); got != want {
			t.Errorf("%s makes %d pieces, want %d", path, got, want)
		}
	}
}

// A flaky object fails one read.
type flaky struct {
	io.ReaderAt
	before int // reads until then
}

var errFlaky = errors.New("the connection broke")

func (f *flaky) ReadAt(b []byte, offset int64) (int, error) {
	f.before--
	if f.before == -1 {
		return 0, errFlaky
	}
	return f.ReaderAt.ReadAt(b, offset)
}

// Were a failed search for a seam passed over, two machines would put it in different places.
func TestAnyFailedReadVoidsAPiece(t *testing.T) {
	text := "x,y\n" + strings.Repeat("1,\"a\"\n", 50_000)
	for before := 0; ; before++ {
		object := &flaky{strings.NewReader(text), before}
		part := files.Part{Path: "s3://b/a.csv", Size: int64(len(text)), Piece: files.Piece{Index: 1, Of: 3}, Object: func() io.ReaderAt { return object }}
		_, err := readInStripes(t, "", Options{Listed: &files.Listing{Parts: []files.Part{part}}}, 1, 0)
		if object.before >= 0 {
			if err != nil || before < 4 {
				t.Errorf("with all %d reads sound, got %v", before, err)
			}
			return
		}
		if !errors.Is(err, errFlaky) {
			t.Errorf("read %d failed, and the piece gave %v", before, err)
		}
	}
}
